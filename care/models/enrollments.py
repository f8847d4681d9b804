from django.db import models
from django.db.models import Q
from django.utils import timezone

from asthma_portal.programs.models import Program, User
from care.workflow import CALL_STEPS, CLOSED, Call, Status
from cohorts.models import Patient
from curation.models import Release


class Enrollment(models.Model):
    """Where a patient stands now: the sum of their activities, less the corrected ones.

    Each enrolled patient holds a numbered `place`, so no two can take the same one.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    patient = models.OneToOneField(Patient, models.PROTECT, related_name="enrollment")
    listed_at = models.DateTimeField(help_text="When they were flagged, referred or picked.")
    status = models.CharField(max_length=20, choices=Status, default=Status.TO_REVIEW)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    referred = models.BooleanField(default=False)
    next_step = models.CharField(max_length=100, blank=True)
    due = models.DateField(null=True)
    place = models.PositiveIntegerField(null=True)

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
    def is_overdue(self) -> bool:
        return self.due is not None and self.due < timezone.localdate()

    @property
    def is_due_today(self) -> bool:
        return self.due == timezone.localdate()

    def apply(self, activity: "Activity") -> None:
        if activity.status:
            self.status = activity.status
        if activity.status or activity.owner_id:
            self.owner_id = activity.owner_id
        if activity.kind == Activity.Kind.REFERRAL or activity.status in CLOSED:
            self.referred = activity.kind == Activity.Kind.REFERRAL
        if activity.status or activity.due or activity.completes(self.next_step):
            self.next_step, self.due = activity.next_step, activity.due

    def replay(self) -> None:
        self.status, self.owner, self.referred = Status.TO_REVIEW, None, False
        self.next_step, self.due = "", None
        for activity in self.activities.filter(correction__isnull=True).order_by("id"):
            self.apply(activity)


class ActivityQuerySet(models.QuerySet["Activity"]):
    def with_people(self) -> "ActivityQuerySet":
        return self.select_related("by", "owner", "correction").defer("shown")


class Activity(models.Model):
    """One line of a patient's history. It is never changed: a later line corrects it.

    `shown` is the decision record, which stands alone: see `care.explanations.Shown`.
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
        """A call that reaches the patient is the end of having to call them."""
        if self.kind == self.Kind.CALL:
            return self.reason == Call.REACHED and step in CALL_STEPS
        return self.kind == self.Kind.TASK_DONE and self.reason == step


class PlanItem(models.Model):
    """An intervention in a care plan. It is kept by name, so no later release changes it."""

    enrollment = models.ForeignKey(Enrollment, models.PROTECT, related_name="plan")
    intervention = models.CharField(max_length=255)
    done_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["enrollment", "intervention"], name="each_planned_once")
        ]

    def __str__(self) -> str:
        return self.intervention
