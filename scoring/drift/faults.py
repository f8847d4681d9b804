"""Whether new data is fit for a model to score."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from asthma_portal.arrays import BoolArray
from cohorts.features import Feature, Kind
from cohorts.patient_table import PatientTable
from scoring.drift.comparison import FeatureComparison, comparisons, date_of
from scoring.drift.signs import Sign, sign_of_fault
from scoring.risk.model import RiskModel
from scoring.worklist.ranking import Ranking, rank

LEANED_ON = 0.01
FEWEST_REFERENCE_ROWS = 1_000
SICKER = 1.15


@dataclass(frozen=True)
class Faults:
    """Sentences that each name a column. `grave` ones are in features that the model leans on."""

    grave: tuple[str, ...] = ()
    minor: tuple[str, ...] = ()


def checked_ranking(
    model: RiskModel,
    importance: Mapping[str, float],
    learned: PatientTable,
    new: PatientTable,
    dated: date | None = None,
    without: Collection[str] = (),
) -> tuple[Ranking, Faults]:
    """Ranks `new`, with any absent feature blank. Its minor faults are among the notices."""
    patients = new.take(new.last_rows(np.ones(len(new), bool)))
    faults = find_faults(learned, importance, patients, dated)
    ranking = rank(model, _with_features_of(learned, patients), without)
    return replace(ranking, notices=(*faults.minor, *ranking.notices)), faults


def find_faults(
    learned: PatientTable,
    importance: Mapping[str, float],
    new: PatientTable,
    dated: date | None = None,
) -> Faults:
    """Sets `new` beside the latest labelled rows of the table that the model learned from.

    The model leans on the broken features if they have LEANED_ON of its importance together.
    """
    old = _reference(learned)
    then, now = date_of(old), dated or date_of(new)
    columns = comparisons(old, new, (now - then).days if now and then else 0)
    weights = dict(importance)
    if name := learned.layout.columns.risk:
        before, scores = (table.keys["given_risk"] for table in (old, new))
        columns.append(FeatureComparison(Feature(name, Kind.NUMBER), before, scores))
        weights[name] = 1
    signs = {
        each.name: Sign("is absent") for each in old.layout.features if each.name not in new.values
    }
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        found = threads.map(partial(sign_of_fault, outcome=old.outcome), columns)
    signs |= {each.feature.name: sign for each, sign in zip(columns, found, strict=True) if sign}
    sound = [column for column in columns if column.feature.name not in signs]
    if any(sign.unless_sicker for sign in signs.values()) and _is_sicker(
        sound, weights, old.outcome
    ):
        signs = {name: sign for name, sign in signs.items() if not sign.unless_sicker}

    matters = sum(weights.get(name, 0) for name in signs) >= LEANED_ON
    names = sorted(signs, key=lambda name: -weights.get(name, 0))
    said = {name: f"“{name}” {signs[name].text}." for name in names}
    grave = tuple(said.pop(name) for name in names if matters and weights.get(name))
    return Faults(grave, minor=tuple(said.values()))


def _with_features_of(learned: PatientTable, new: PatientTable) -> PatientTable:
    absent = learned.values.columns.difference(new.values.columns)
    blanks = learned.values[absent].iloc[:0].reindex(new.values.index)
    layout = replace(new.layout, features=learned.layout.features)
    return replace(new, layout=layout, values=pd.concat([new.values, blanks], axis="columns"))


def _reference(table: PatientTable) -> PatientTable:
    """The last labelled period, with earlier ones if it is small."""
    periods = np.sort(table.period[table.labelled])
    return table.take(table.labelled & (table.period >= periods[-FEWEST_REFERENCE_ROWS:][0]))


def _is_sicker(
    sound: list[FeatureComparison], weights: Mapping[str, float], outcome: BoolArray
) -> bool:
    """Whether the sound features, each by its own groups' outcome rates, expect more outcomes."""
    expected = total = 0.0
    for column in sound:
        old, new = column.tallies
        rates = (np.bincount(column.groups[0], outcome, len(old)) + outcome.mean()) / (old + 1)
        weight = weights.get(column.feature.name, 0)
        expected += weight * np.average(rates, weights=new)
        total += weight
    return bool(expected > SICKER * total * outcome.mean())
