"""The plan for a draw, and the group that each patient was drawn into. Neither is ever redone."""

from collections.abc import Collection
from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from asthma_portal.days import day_of
from asthma_portal.programs.models import Program, User
from care.models.enrollments import Enrollment
from care.models.worklists import Refresh
from care.workflow import Status
from cohorts.models import Patient

FOLLOWED_FOR = timedelta(days=365)
YEARLY = "yearly"
"""A plan's definition of the outcome, where the data has no dates of visits."""


class Turn(models.TextChoices):
    """What a running draw means for a patient today."""

    FIRST = "offered_first", "Offered first"
    WAITING = "waiting", "Waiting"
    WAIT_ENDED = "wait_ended", "No longer waiting"


class DrawPlanManager(models.Manager["DrawPlan"]):
    def running(self, program_id: int) -> "DrawPlan | None":
        today = timezone.localdate()
        return self.filter(program=program_id, stopped_on=None, ends_on__gt=today).first()


class DrawPlan(models.Model):
    """What was approved, before anyone was drawn. Only its stop is ever added."""

    class Share(models.IntegerChoices):
        THIRD = 2, "1 in 3"
        HALF = 3, "1 in 2"
        TWO_THIRDS = 4, "2 in 3"

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    approved_by = models.CharField(max_length=300)
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    started_on = models.DateField(default=timezone.localdate)
    ends_on = models.DateField("planned date")
    sixths_offered = models.PositiveSmallIntegerField(choices=Share)
    highest_percent = models.PositiveSmallIntegerField(help_text="Of the flagged, kept outside.")
    outcome = models.CharField(max_length=200)
    definition = models.CharField(max_length=20, blank=True, help_text="Of the outcome history.")
    visit_cost = models.PositiveIntegerField(help_text="In dollars.")
    reduction_percent = models.PositiveSmallIntegerField(help_text="The effect hoped for.")
    power = models.FloatField(help_text="To detect that by the planned date, as forecast.")
    stopped_on = models.DateField(null=True)
    stopped_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    stop_reason = models.CharField(max_length=300, blank=True)

    objects = DrawPlanManager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.CheckConstraint(condition=~Q(approved_by=""), name="a_draw_is_approved"),
            models.CheckConstraint(
                condition=Q(stopped_on=None) | ~Q(stop_reason=""), name="stopped_with_a_reason"
            ),
        ]

    def __str__(self) -> str:
        return f"The draw of {day_of(self.started_on)}"

    @property
    def is_running(self) -> bool:
        return self.stopped_on is None and timezone.localdate() < self.ends_on

    @property
    def is_yearly(self) -> bool:
        return self.definition == YEARLY

    def yearly_outcomes(self) -> dict[int, bool]:
        """By patient, the latest that was not undone."""
        standing = YearlyOutcome.objects.filter(draw__plan=self, refresh__undone_at=None)
        return dict(standing.order_by("pk").values_list("draw__patient", "had_it"))

    def waiting(self) -> models.QuerySet["Draw"]:
        """Those drawn to wait, until need, a care manager or the end of their year ends it."""
        in_hand = Enrollment.objects.filter(program=self.program_id).exclude(
            status=Status.TO_REVIEW, owner=None, referred=False
        )
        return self._in_their_year().filter(
            ~Q(patient__in=in_hand.values("patient")), group=Draw.Group.WAITING, cause=""
        )

    def turns(self, patients: Collection[int] | None = None) -> dict[int, Turn]:
        """The turn of each of these patients who has one, or else of everyone."""
        own = Q() if patients is None else Q(patient__in=patients)
        drawn = self._in_their_year().filter(own).exclude(group=Draw.Group.OUTSIDE)
        turns = {
            patient: Turn.FIRST if group == Draw.Group.FIRST else Turn.WAIT_ENDED
            for patient, group in drawn.values_list("patient", "group")
        }
        waiting = self.waiting().filter(own).values_list("patient", flat=True)
        return turns | dict.fromkeys(waiting, Turn.WAITING)

    def _in_their_year(self) -> models.QuerySet["Draw"]:
        return self.draws.filter(drawn_on__gt=timezone.localdate() - FOLLOWED_FOR)


class DrawManager(models.Manager["Draw"]):
    def turn_of(self, patient: Patient) -> str:
        """A `Turn`, or "" for a patient who is in no running draw."""
        plan = DrawPlan.objects.running(patient.program_id)
        return plan.turns([patient.pk]).get(patient.pk, "") if plan else ""


class Draw(models.Model):
    """One patient's group, and their risk when it was drawn.

    `cause` says why they were kept outside or, for one drawn to wait, what has ended the wait.
    """

    class Group(models.TextChoices):
        FIRST = "first", "Offered first"
        WAITING = "waiting", "Drawn to wait"
        OUTSIDE = "outside", "Outside the draw"

    class Cause(models.TextChoices):
        IN_HAND = "in_hand", "already enrolled or worked on"
        REFERRAL = "referral", "a referral"
        URGENT = "urgent", "an urgent check"
        HOSPITAL = "hospital", "a hospital visit"
        HIGHEST = "highest", "one of the highest risks"

    plan = models.ForeignKey(DrawPlan, models.PROTECT, related_name="draws")
    patient = models.OneToOneField(Patient, models.PROTECT, related_name="+")
    drawn_on = models.DateField()
    risk = models.FloatField()
    group = models.CharField(max_length=10, choices=Group)
    cause = models.CharField(max_length=10, choices=Cause, blank=True)

    objects = DrawManager()

    def __str__(self) -> str:
        return self.get_group_display()


class YearlyOutcome(models.Model):
    """What a table said of a drawn patient's year, kept since later tables may leave it out."""

    draw = models.ForeignKey(Draw, models.PROTECT, related_name="+")
    refresh = models.ForeignKey(Refresh, models.PROTECT, null=True, related_name="+")
    had_it = models.BooleanField()

    def __str__(self) -> str:
        return f"Yearly outcome {self.pk}"
