"""What refreshes have found to be new for a patient, and the ledger of all that they have seen."""

from collections.abc import Mapping

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from asthma_portal.days import day_of
from asthma_portal.files.models import StoredFile
from asthma_portal.plurals import count_of
from asthma_portal.programs.models import Program, User
from care.models.enrollments import Activity
from care.models.worklists import Worklist
from cohorts.happenings import DEATH, ED_VISIT, STAY
from cohorts.models import Patient

OPEN = Q(closed_at=None, replaced_by=None)
Kind = Activity.Kind
NOT_AN_ANSWER = (Kind.ASSIGNMENT, Kind.TASK_CHANGED, Kind.CONTACTS, Kind.PLAN)
NOUNS = {DEATH: "death", STAY: "hospital stay", ED_VISIT: "ED visit"}


def event_counts(counts: Mapping[str, int]) -> list[str]:
    """Counts of events by kind, as in "3 ED visits", the gravest first."""
    nouns = NOUNS | {kind: kind.replace("_", " ") for kind in sorted(counts) if kind not in NOUNS}
    return [count_of(counts[kind], noun) for kind, noun in nouns.items() if kind in counts]


class EventQuerySet(models.QuerySet["Event"]):
    def open(self) -> "EventQuerySet":
        """Those that still need attention."""
        return self.filter(OPEN)

    def answer(self, line: Activity, shown_by: int) -> None:
        """Close the events that a care manager's line acts on, from that worklist or an earlier.

        A backdated line answers nothing that came later, and a corrected one nothing at all.
        """
        own = self.filter(patient=line.enrollment.patient_id)
        closed = {"closed_at": line.at, "closed_by": line.by, "closed_with": line}
        if line.corrects_id:
            own.filter(closed_with=line.corrects_id).update(**dict.fromkeys(closed))
            struck = Q(effect=line.corrects_id) | Q(effect__about=line.corrects_id)
            own.open().filter(struck).update(**closed)
        elif line.kind not in NOT_AN_ANSWER:
            earlier = Q(day__lte=line.day) if line.day < timezone.localdate() else Q()
            own.open().filter(earlier, worklist__lte=shown_by).update(**closed)

    def unanswered_since(self, worklist: Worklist) -> "EventQuerySet":
        """Those that later worklists raised, and that nobody has acted on since."""
        later = self.filter(program=worklist.program_id, worklist__gt=worklist.pk)
        never_closed = Q(closed_at=None, replaced_by__closed_at=None)
        return later.filter(never_closed | Q(closed_at__lt=F("raised_at")))


class Event(models.Model):
    """Something that happened to a patient. It is open until someone acts, or marks it as seen.

    When the data tells of it differently, a new row replaces it, which an undo can then delete.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="events")
    worklist = models.ForeignKey(Worklist, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=40, help_text="See `cohorts.happenings`.")
    what = models.CharField(max_length=255)
    day = models.DateField(help_text="For a check, the date of the data that met it.")
    first_day = models.DateField(help_text="The day that it was first given: see the ledger.")
    raised_at = models.DateTimeField(default=timezone.now)
    effect = models.ForeignKey(Activity, models.PROTECT, null=True, related_name="+")
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    closed_with = models.ForeignKey(Activity, models.PROTECT, null=True, related_name="+")

    objects = EventQuerySet.as_manager()

    class Meta:
        ordering = ["-day", "-id"]
        indexes = [models.Index(fields=["program", "patient"], condition=OPEN, name="open_events")]
        constraints = [
            models.UniqueConstraint(
                fields=["patient", "worklist", "kind", "what", "first_day"], name="each_event_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.what} on {day_of(self.day)}"

    def to_json(self) -> dict[str, str]:
        return {"kind": self.kind, "date": self.day.isoformat(), "what": self.what}


class LedgerFile(models.Model):
    """Where a program's `care.building.ledger.Ledger` is kept."""

    program = models.OneToOneField(Program, models.PROTECT, related_name="+")
    file = models.OneToOneField(StoredFile, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Ledger {self.pk}"
