"""The patient page's statements, as plain sentences for an EHR."""

from collections.abc import Iterable
from typing import NamedTuple

from asthma_portal.pages.templatetags.portal import percent
from care.models import Entry
from care.patients.risk_words import one_in
from rules.advice import MetCheck
from rules.reasons import Reason, WordedItem
from rules.sentences import capitalized
from scoring.worklist.contributions import Contribution
from scoring.worklist.explanations import Explanation

CAUTION = "This supports your decision and does not make it. Rules are patterns, not causes."
UNREVIEWED = "model-written, not reviewed by a clinician"
TEST_ROW, STALE, EARLIER = "test-row", "stale-data", "earlier-period"


class Caveat(NamedTuple):
    """Why a risk may not be the patient's risk today."""

    code: str
    label: str
    sentence: str


def caveats(entry: Entry, earlier_period: str) -> list[Caveat]:
    worklist, found = entry.worklist, []
    if worklist.from_test_rows:
        known = "This is a test row, not a current patient. Its outcome is already known."
        found.append(Caveat(TEST_ROW, "Test row, not a current risk", known))
    if worklist.is_stale:
        missed = f"This data is stale. Visits and deaths since {worklist.as_of} may be missing."
        found.append(Caveat(STALE, f"Stale data, as of {worklist.as_of}", missed))
    if earlier_period:
        old = f"This patient's latest values are from {earlier_period}."
        found.append(Caveat(EARLIER, "Old values", old))
    return found


def chance(explanation: Explanation) -> str:
    return f"{one_in(explanation.risk)} ({percent(explanation.risk)})"


def standing(entry: Entry, explanation: Explanation) -> str:
    if entry.exclusion:
        return f"Excluded: {entry.exclusion}. Never flagged, whatever the risk."
    flag = "Flagged" if explanation.flagged else "Not flagged"
    return f"{flag}. Rank {explanation.rank:,} of {explanation.patients:,}."


def reason_in_words(reason: Reason) -> str:
    """The rule, and how often it comes true."""
    low, high = map(percent, reason.likely_rates)
    rate = f"{one_in(reason.expected_rate)} (likely {low} to {high})"
    rate = f"roughly {low} to {high}" if reason.is_rough else rate
    return f"{reason.sentence} {capitalized(rate)} among patients who fit."


def own_values(values: Iterable[WordedItem | Contribution]) -> str:
    return "; ".join(f"{each.label}: {each.value}" for each in values)


def unexplained(explanation: Explanation) -> str:
    """What is said where no rule accounts for the risk; blank where one does."""
    if explanation.explained:
        return ""
    gap = "accounts for a risk this high" if explanation.reasons else "fits this patient"
    if values := own_values(explanation.contributions):
        unsigned = "These values raise the risk most in the model, and no clinician has signed them"
        return f"No rule {gap}. {unsigned}: {values}."
    return f"No rule {gap}."


def check_in_words(check: MetCheck) -> str:
    unreviewed = f" ({UNREVIEWED})" if check.model_written else ""
    return f"{'Urgent check' if check.urgent else 'Check'}: {check.name}{unreviewed}"


def source(entry: Entry) -> str:
    return f"Data as of {entry.worklist.as_of}, release {entry.worklist.release.number}."
