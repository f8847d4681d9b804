"""A made-up patient, whose card anyone in a program may see."""

from django.utils import timezone

from asthma_portal.programs.models import Program
from care.models import Entry, Worklist
from cohorts.models import Patient
from curation.models import Release
from rules.advice import MetCheck
from rules.items import Item
from rules.reasons import Reason, WordedItem
from rules.rule_set import Grade
from scoring.worklist.explanations import Explanation

ED_VISITS, MISSED = "ED visits in the past year", "missed appointments in the past year"
ITEMS = (
    WordedItem(Item("ed_visits", 1), f"2 or more {ED_VISITS}", ED_VISITS, "3", "", ()),
    WordedItem(Item("missed", 2), f"3 or more {MISSED}", MISSED, "4", "", ()),
)
EXPLANATION = Explanation(
    risk=0.33,
    base_rate=0.05,
    rank=120,
    patients=10_000,
    flagged=True,
    reasons=[Reason(ITEMS, Grade.STRONG, 0.3, 150, 500)],
    explained=True,
    contributions=[],
    checks=[MetCheck("No follow-up after an ED visit", False, False, (), ())],
)


def made_up_entry(program: Program) -> Entry:
    """It is never saved."""
    today = timezone.localdate()
    worklist = Worklist(program=program, release=Release(number=1), dated=today)
    return Entry(worklist=worklist, patient=Patient(program=program), name="A made-up patient")
