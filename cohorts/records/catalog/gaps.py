"""Where a feature is missing rather than 0, because the data could not have shown it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray
from cohorts.features import Kind
from cohorts.records.catalog.definitions import ANY, Definition, tagged
from cohorts.records.catalog.people import CIRCUMSTANCES
from cohorts.records.codes.care import ELSEWHERE, OUTPATIENT

NO_RECORD = "No patient has a record of it that could be recognized."
MOSTLY_UNREAD = "The patient has records of this kind whose codes are not recognized."


@dataclass(frozen=True)
class Gap:
    """Days on which the data lacks something that features need. `is_whole` if it is all year."""

    need: str
    start: date
    end: date
    reason: str
    is_whole: bool = False


def needs(definition: Definition) -> set[str]:
    """Its kind of record, the field that it measures, and the records that its tags come from."""
    kind, *tags = definition.of.split()
    found = {definition.name, kind, f"{kind} {definition.measure.field}"}
    if kind == "visit":
        found |= {need for tag in tags for need in VISIT_NEEDS.get(tag, ("finding",))}
    if kind == "finding" and definition in CIRCUMSTANCES:
        found.add("circumstance")
    return found


# Any other tag of a visit is a condition's, and so comes from diagnoses.
VISIT_NEEDS = {
    **{each.tag: () for each in (*OUTPATIENT, ELSEWHERE)},
    "ed": ("visit ed",),
    "stay": ("visit stay",),
    "hospital": ("visit ed", "visit stay"),
    "principal": ("finding", "principal"),
    "major": ("visit ed", "visit stay", "finding", "principal"),
}


def gaps_in(definition: Definition, gaps: Iterable[Gap], index_date: date) -> list[Gap]:
    """Those of a period's gaps that fall in what the feature looks at."""
    needed, days = needs(definition), definition.days or 366
    return [gap for gap in gaps if gap.need in needed and (index_date - gap.end).days < days]


def reasons_for(gaps: Iterable[Gap]) -> list[str]:
    """Each reason once. With no drug records, it goes without saying that none has refills."""
    found = list(gaps)
    needed = {gap.need for gap in found}
    return [*{gap.reason: None for gap in found if gap.need.rpartition(" ")[0] not in needed}]


def holds_despite(definition: Definition, gap: Gap) -> bool:
    """Whether what was found is still true, as a reading or a yes is, and a count is not.

    A kind of procedure that was counted with no procedure records was counted where it is kept.
    """
    kind = definition.of.split()[0]
    return (
        definition.measure is ANY
        or definition.measure.kind is Kind.CATEGORY
        or definition.ever
        or kind == "measurement"
        or (kind == "procedure" and gap.is_whole)
    )


def mostly_unread(records: pd.DataFrame, kind: str, hidden_by: str | None, rows: int) -> BoolArray:
    """The rows in which most of the year's records of this kind have codes that nothing explains.

    There, to find no inhaler is not to know that there was none. Nor is it in a row that has even
    one record with the tag `hidden_by`.
    """
    of_kind = tagged(records, kind) & records["in_year"].to_numpy()

    def count(tag: str) -> np.ndarray:
        return np.bincount(
            records["row"].to_numpy()[of_kind & tagged(records, tag)], minlength=rows
        )

    mostly = 2 * count("unread") > count(kind)
    return mostly | (count(hidden_by) > 0) if hidden_by else mostly
