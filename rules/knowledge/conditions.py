"""Conditions that a clinician writes, on any feature of a table. A blank never satisfies one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from asthma_portal.arrays import BoolArray
from cohorts.features import Feature, Kind, category_key
from cohorts.patient_table import PatientTable
from rules.items import Item
from rules.knowledge.knowledge import Check, Knowledge

AS_NUMBER = {"yes": "1", "true": "1", "no": "0", "false": "0"}


def checks_met(checks: Sequence[Check], table: PatientTable) -> BoolArray:
    """Whether each row meets each check, as an array of checks by rows."""
    met = [meeting(check.items, table) for check in checks]
    return np.array(met, bool).reshape(len(checks), len(table))


def meeting(conditions: Iterable[Item], table: PatientTable) -> BoolArray:
    """The rows that satisfy every condition. None does, if one cannot be tested on this table."""
    features = {feature.name: feature for feature in table.layout.features}
    rows = np.ones(len(table), bool)
    for item in conditions:
        if item.feature not in table.values or not (own := testable(item, features[item.feature])):
            return np.zeros(len(table), bool)
        rows &= own.fits(table.values[item.feature], table.bounds.get(item.feature))
    return rows


def testable(item: Item, feature: Feature) -> Item | None:
    """The condition in the feature's own terms; None if it is of the other kind."""
    if feature.kind is Kind.CATEGORY:
        return item if item.values else None
    numbers = tuple(AS_NUMBER.get(category_key(value), value) for value in item.values)
    try:
        return replace(item, values=numbers) if np.isfinite([*map(float, numbers)]).all() else None
    except ValueError:
        return None


def why_never_met(conditions: Iterable[Item], table: PatientTable) -> str:
    """Why no row of this table could satisfy the conditions; blank if one could."""
    features = {feature.name: feature for feature in table.layout.features}
    for item in conditions:
        name = item.feature
        if name not in table.values:
            return f"the data has no feature “{name}”"
        if not testable(item, features[name]):
            kind = "categories, not numbers" if not item.values else "numbers, not words"
            return f"“{name}” holds {kind}"
        if table.values[name].isna().all():
            return f"“{name}” is blank for every patient"
        if features[name].kind is Kind.CATEGORY and not meeting([item], table).any():
            return f"no patient's “{name}” is “{item.values[0]}”"
    return ""


def never_met(knowledge: Knowledge, table: PatientTable) -> list[str]:
    """A sentence for each check and intervention that this table rules out for everyone."""
    subjects = [
        *((f"The check “{each.name}” is never met", each.items) for each in knowledge.checks),
        *((f"“{each.name}” is never offered", each.only_if) for each in knowledge.interventions),
    ]
    return [f"{text}: {why}." for text, items in subjects if (why := why_never_met(items, table))]
