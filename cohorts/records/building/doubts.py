"""Visits and diagnoses that may be poor outcomes, and that the extract does not settle."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.records.condition import Condition
from cohorts.records.database import script
from cohorts.records.reading import SourceTerms

FEWEST_AT_STAKE = 3
SHARE_AT_STAKE = 0.1
CONCEPTS_NAMED = 5


@dataclass(frozen=True)
class Doubt:
    """`weight` is a rough, model-chosen chance that such a record hides a poor outcome."""

    weight: float
    records: str


DOUBTS = {
    "setting": Doubt(1, "Visits for {name} whose setting is not known"),
    "hidden": Doubt(1, "Hospital care for {name} under the ID of an earlier visit"),
    "absent visit": Doubt(1, "{name} diagnoses whose visit is absent, or has no date or person"),
    "unplaced": Doubt(1, "{name} diagnoses with no date or no person"),
    "disputed": Doubt(1, "Hospital diagnoses with a source code of {name}, but another concept"),
    "unread": Doubt(0.3, "Hospital diagnoses with neither a standard concept nor a known code"),
    "unmarked": Doubt(0.3, "Hospital visits with {name}, but with no principal diagnosis"),
    "unlisted": Doubt(0.1, "Hospital diagnoses whose concept needs the vocabulary tables"),
    "undiagnosed": Doubt(0.1, "Hospital visits with no diagnosis"),
    "no visit": Doubt(0, "{name} diagnoses that name no visit, on a day with none"),
    "continued": Doubt(0, "Stays for {name} that continue a hospital visit of the year before"),
}
OUTSIDE = "outside"


def doubts_about_outcomes(
    db: DuckDBPyConnection, condition: Condition, terms: SourceTerms, events: int, accepted: bool
) -> list[str]:
    """A notice for each kind. Unless `accepted`, refuses if they may hide a tenth more events."""
    found = db.sql(script(__file__, "doubts")).df()
    said = list(_counts(found, condition))
    weight = found["kind"].map({kind: each.weight for kind, each in DOUBTS.items()}).astype(float)
    at_stake = weight.groupby(found["row"]).max().sum() + weight[found["has_no_person"]].sum()
    if not accepted and at_stake >= max(FEWEST_AT_STAKE, SHARE_AT_STAKE * events):
        raise InputError(
            "\n".join(
                [
                    f"Too many records may be poor outcomes, beside the {events:,} that are sure.",
                    *said,
                    f"Correct them, {terms.explain_codes}, or choose to go on "
                    "without them (--accept-unclear).",
                ]
            )
        )
    notices = [f"{each} They are not counted as poor outcomes." for each in said]
    if outside := found["record"][found["kind"] == OUTSIDE].nunique():
        notices.append(
            f"Hospital visits whose {condition.name} diagnosis is dated outside them: {outside:,}. "
            "The visit's own date decides the year of the outcome."
        )
    return notices


def _counts(found: pd.DataFrame, condition: Condition) -> Iterator[str]:
    records = found.drop_duplicates("record")
    for kind, doubt in DOUBTS.items():
        concepts = records["concept"][records["kind"] == kind]
        commonest = (
            concepts.dropna().sort_values().value_counts(sort=False).nlargest(CONCEPTS_NAMED)
        )
        named = ", ".join(f"concept {concept}: {n:,}" for concept, n in commonest.items())
        if len(concepts):
            what = doubt.records.format(name=condition.name)
            yield f"{what[0].upper()}{what[1:]}: {len(concepts):,}{f' ({named})' if named else ''}."
