"""A patient's enrollment, history and care plan."""

from datetime import date, datetime
from hashlib import sha256
from typing import NamedTuple

from django.db import models
from django.db.models import Q
from django.utils import dateformat, timezone

from asthma_portal.programs.models import Membership, Program, Role, User
from care.workflow import CALL_STEPS, CLOSED, OPEN, REVIEW_REFERRAL, Call, Status
from cohorts.models import Patient
from curation.models import Release


class Step(NamedTuple):
    """Something that is still to be done for a patient."""

    due: date
    name: str

    def __str__(self) -> str:
        return f"{self.name} on {dateformat.format(self.due, 'M j, Y')}"

    @property
    def is_overdue(self) -> bool:
        return self.due < timezone.localdate()

    @property
    def is_due_today(self) -> bool:
        return self.due == timezone.localdate()


class EnrollmentManager(models.Manager["Enrollment"]):
    def started(self, program_id: int) -> models.QuerySet["Enrollment"]:
        """The enrollments with any work that stands."""
        return self.filter(program=program_id, listed_at__isnull=False)

    def to_hand_over(self, program_id: int) -> models.QuerySet["Enrollment"]:
        """Open work whose owner is no longer a care manager. It counts as having no owner."""
        managers = Membership.objects.filter(
            program=program_id, role=Role.CARE_MANAGER, user__is_active=True
        )
        owned = self.filter(program=program_id, owner__isnull=False)
        theirs = owned.exclude(owner__in=managers.values("user"))
        return theirs.filter(Q(status__in=OPEN) | Q(due__isnull=False))


class Enrollment(models.Model):
    """Where a patient stands now: the sum of their activities, less the corrected ones.

    Each enrolled patient holds a numbered `place`, so no two can take the same one.
    `listed_at` is blank while nothing in their history stands, as if nobody had worked on them.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    patient = models.OneToOneField(Patient, models.PROTECT, related_name="enrollment")
    listed_at = models.DateTimeField(
        null=True, help_text="When they were flagged, referred or picked."
    )
    status = models.CharField(max_length=20, choices=Status, default=Status.TO_REVIEW)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    referred = models.BooleanField(default=False)
    referral_due = models.DateField(null=True, help_text="Until someone has reviewed it.")
    next_step = models.CharField(max_length=100, blank=True)
    due = models.DateField(null=True)
    place = models.PositiveIntegerField(null=True)

    objects = EnrollmentManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["program", "place"], name="each_place_once"),
            models.CheckConstraint(
                condition=Q(status=Status.ENROLLED, place__isnull=False)
                | (~Q(status=Status.ENROLLED) & Q(place__isnull=True)),
                name="only_the_enrolled_hold_a_place",
            ),
        ]

    def __str__(self) -> str:
        return self.get_status_display()

    @property
    def steps(self) -> list[Step]:
        """What is still to be done, soonest first: the next step, and any referral."""
        steps = ((self.referral_due, REVIEW_REFERRAL), (self.due, self.next_step))
        return sorted(Step(due, name) for due, name in steps if due)

    @property
    def fingerprint(self) -> str:
        """A hash of the status, the owner and the steps. A page sends back the one it showed."""
        state = f"{self.status} {self.owner_id} {self.steps}"
        return sha256(state.encode()).hexdigest()[:16]

    def apply(self, activity: "Activity") -> None:
        """Change the status, owner and steps as one line of the history says."""
        if activity.status:
            self.status = activity.status
        if activity.status or activity.owner_id:
            self.owner_id = activity.owner_id
        if activity.kind == Activity.Kind.REFERRAL or activity.status in CLOSED:
            self.referred = activity.kind == Activity.Kind.REFERRAL
        if activity.status or activity.completes(REVIEW_REFERRAL):
            self.referral_due = None
        if activity.kind == Activity.Kind.REFERRAL:
            self.referral_due = activity.due
        elif activity.status or activity.due or activity.completes(self.next_step):
            self.next_step, self.due = activity.next_step, activity.due

    def replay(self) -> None:
        """Work out the status, owner and steps afresh from the lines that stand."""
        self.status, self.owner, self.referred = Status.TO_REVIEW, None, False
        self.next_step, self.due, self.referral_due = "", None, None
        for activity in self.activities.filter(correction__isnull=True).order_by("id"):
            self.apply(activity)

    def first_work(self) -> datetime | None:
        """When the oldest line that stands was written, leaving out those that only amend."""
        standing = self.activities.filter(correction__isnull=True)
        return standing.exclude(kind__in=Activity.AMENDING).values_list("at", flat=True).last()


class ActivityQuerySet(models.QuerySet["Activity"]):
    def with_people(self) -> "ActivityQuerySet":
        return self.select_related("by", "owner", "correction").defer("shown")


class Activity(models.Model):
    """One line of a patient's history. It is never changed: a later line corrects it.

    `shown` is the decision record, which stands alone: see `care.patients.decision_records`.
    """

    class Kind(models.TextChoices):
        DECISION = "decision", "Decision"
        REFERRAL = "referral", "Referred"
        ASSIGNMENT = "assignment", "Assigned"
        CALL = "call", "Call"
        NOTE = "note", "Note"
        TASK_DONE = "task_done", "Done"
        PLAN = "plan", "Care plan"
        CORRECTION = "correction", "Correction"

    AMENDING = (Kind.PLAN, Kind.CORRECTION)

    enrollment = models.ForeignKey(Enrollment, models.PROTECT, related_name="activities")
    kind = models.CharField(max_length=20, choices=Kind)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=20, choices=Status, blank=True)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.CharField(max_length=100, blank=True)
    note = models.TextField(blank=True)
    next_step = models.CharField(max_length=100, blank=True)
    due = models.DateField(null=True)
    release = models.ForeignKey(Release, models.PROTECT, null=True, related_name="+")
    shown = models.BinaryField(null=True)
    corrects = models.OneToOneField("self", models.PROTECT, null=True, related_name="correction")

    objects = ActivityQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "activities"
        constraints = [
            models.CheckConstraint(
                condition=~Q(kind="decision") | Q(shown__isnull=False, release__isnull=False),
                name="a_decision_keeps_what_was_shown",
            )
        ]

    def __str__(self) -> str:
        is_decision = self.kind == self.Kind.DECISION
        return self.get_status_display() if is_decision else self.get_kind_display()

    @property
    def is_corrected(self) -> bool:
        return hasattr(self, "correction")

    def completes(self, step: str) -> bool:
        """Whether this line completes a step. A call that reaches the patient completes a call."""
        if self.kind == self.Kind.CALL:
            return self.reason == Call.REACHED and step in CALL_STEPS
        return self.kind == self.Kind.TASK_DONE and self.reason == step


class PlanItem(models.Model):
    """An intervention in a care plan. It is kept by name, so no later release changes it."""

    enrollment = models.ForeignKey(Enrollment, models.PROTECT, related_name="plan")
    intervention = models.CharField(max_length=255)
    decision = models.ForeignKey(
        Activity, models.PROTECT, null=True, related_name="planned", help_text="If one added it."
    )
    done_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["enrollment", "intervention"], name="each_planned_once")
        ]

    def __str__(self) -> str:
        return self.intervention
