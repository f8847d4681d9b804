"""Whether the extract tells principal diagnoses from the others. The outcome depends on it."""

import pandas as pd

from asthma_portal.errors import InputError
from cohorts.records.condition import Condition
from cohorts.records.reading import SourceTerms

ENOUGH_VISITS = 30
NEARLY_ALL = 0.9
NO_PRINCIPAL = "Principal diagnoses are not told from the others."
# If the condition was diagnosed only at other visits than these, no outcome rests on the marks.
MAYBE_IN_HOSPITAL = (
    "diagnoses LEFT JOIN encounters USING (person, visit) "
    "LEFT JOIN meanings ON meanings.meaning = encounters.meaning WHERE of_condition "
    "AND (ed OR stay OR has(tags, 'unread') OR visit IS NULL AND named IS NOT NULL "
    "OR (person, visit) IN (SELECT (person, visit) FROM hidden_care))"
)


class PrincipalUnknown(InputError):
    """Not a fault in the extract, but a question that only its owner can answer."""

    def __init__(self, doubt: str, condition: Condition, terms: SourceTerms) -> None:
        super().__init__(
            f"{doubt} So a hospital visit mainly for {condition.name} cannot be told from one that "
            f"only mentions it. Either {terms.mark_principal}, or choose to count any "
            f"{condition.name} diagnosis (--outcome-diagnosis any)."
        )


def doubt_about(marks: pd.DataFrame) -> str | None:
    """Why the counts of sql/marks.sql cannot be trusted, if they cannot."""
    hospital = marks[marks["setting"] != "other"]
    if not marks["marked"].any():
        return "No diagnosis in the extract is marked as principal."
    if len(hospital) and not hospital["marked"].any():
        return "No diagnosis of an ED visit or a hospital stay is marked as principal."
    telling = hospital if hospital["several"].any() else marks
    several, all_marked = telling["several"].sum(), telling["all_marked"].sum()
    if several and all_marked >= NEARLY_ALL * several:
        return (
            f"Every diagnosis is marked as principal or first in {all_marked:,} of the "
            f"{several:,} visits that have several."
        )
    unmarked = hospital[(hospital["visits"] >= ENOUGH_VISITS) & (hospital["marked"] == 0)]
    if len(unmarked):
        last = unmarked.iloc[-1]
        return (
            f"None of the {last['visits']:,} {last['setting']} of {last['year']} has a diagnosis "
            "marked as principal, and the cohort's first year is no later."
        )
    return None
