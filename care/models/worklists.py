"""Worklists, their entries, and the refreshes that bring new ones."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.db.models.deletion import Collector
from django.utils import timezone

from asthma_portal.caching import cached
from asthma_portal.days import day_of
from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import Program, User
from care.models.enrollments import Enrollment
from care.models.names import is_part_of_name
from cohorts.models import Cohort, Content, Patient
from curation.models import Release
from scoring.worklist.ranking import Ranking

LONGEST_NAME = 255
LONGEST_REASON = 500
FRESH_FOR = timedelta(days=14)
UNDOS_KEPT = 3
REASONS_STORED = 2_000  # Few people read further, so the rest are worked out when they do.


def protect_while_in_use(collector: Collector, field: Any, worklists: Any, using: str) -> None:
    """Refuse to delete the cohort of a worklist that is live or being built."""
    if in_use := worklists.filter(Q(is_live=True) | Q(job__status=Job.Status.RUNNING)):
        models.PROTECT(collector, field, in_use, using)
    models.SET_NULL(collector, field, worklists, using)


class WorklistManager(models.Manager["Worklist"]):
    def live(self, program: Program) -> "Worklist | None":
        return self.select_related("release").filter(program=program, is_live=True).first()

    def kept_whole(self, program_id: int) -> models.QuerySet["Worklist"]:
        """The live worklist and the one before, which pages that are still open may show."""
        past = self.filter(program=program_id, went_live_at__isnull=False)
        return past.order_by("-went_live_at")[:2]

    def recent(self, program: Program) -> list["Worklist"]:
        """The live worklist and those that undoing could go back to, newest first."""
        return list(self.history(program).order_by("-pk")[: UNDOS_KEPT + 1])

    def history(self, program: Program) -> models.QuerySet["Worklist"]:
        return self.filter(program=program, in_history=True).order_by("dated", "pk")


class Worklist(models.Model):
    """A release applied to current patients.

    `in_history` marks the last worklist of each cohort whose refresh was not undone. Those are
    kept, for each patient's past risks and to set beside the outcomes when they arrive.
    Once it is no longer recent, such a list `is_packed`: see `care.building.retention`.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    cohort = models.ForeignKey(Cohort, protect_while_in_use, null=True, related_name="+")
    refresh = models.ForeignKey("Refresh", models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    ranking_file = models.OneToOneField(
        StoredFile, models.PROTECT, null=True, related_name="+", help_text="Or the analysis's own."
    )
    dated = models.DateField("date of the data")
    period = models.TextField(blank=True)
    from_test_rows = models.BooleanField()
    size = models.PositiveIntegerField()
    flagged = models.PositiveIntegerField()
    flagging = models.JSONField(default=dict, help_text="The program's, when it was built.")
    warning = models.TextField(blank=True)
    groups = models.JSONField(help_text="Each detail that can be filtered by, with its values.")
    observed = models.JSONField(default=list, help_text="Only from before there was monitoring.")
    is_live = models.BooleanField(default=False)
    in_history = models.BooleanField(default=False)
    is_packed = models.BooleanField(default=False)
    has_details = models.BooleanField(default=True, help_text="Until its cohort is deleted.")
    went_live_at = models.DateTimeField(null=True)

    objects = WorklistManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["program"], condition=Q(is_live=True), name="one_live_worklist"
            ),
            models.CheckConstraint(
                condition=Q(cohort__isnull=False) | Q(has_details=False),
                name="details_go_with_their_cohort",
            ),
            models.CheckConstraint(
                condition=Q(is_live=False) | Q(is_packed=False), name="live_worklist_is_whole"
            ),
        ]

    def __str__(self) -> str:
        return f"Worklist as of {self.as_of}"

    @property
    def as_of(self) -> str:
        return day_of(self.dated)

    @property
    def is_stale(self) -> bool:
        """Whether a weekly refresh has been missed, allowing a week for the data to arrive.

        Claims are dated at the start of their run-out, so they are that much older when new.
        """
        late = timezone.localdate() - self.dated - FRESH_FOR
        if self.from_test_rows or late.days <= 0:
            return False
        return self.cohort is None or late.days > self.cohort.run_out_days

    def is_whole(self) -> bool:
        """Whether every line is still there. Those of past worklists are cleared away."""
        return self.entries.intact().exclude(rank=None).count() == self.size

    def export_name(self, view: str, format: str) -> str:
        return f"{self.program.slug}-{view}-{self.dated}.{format}"

    def require_cohort(self) -> Cohort:
        if self.cohort is None:
            raise InputError(f"The cohort behind the worklist of {self.as_of} has been deleted.")
        return self.cohort

    def ranking(self) -> Ranking:
        """Its patients in order of risk. The process shares it, so never change it in place."""
        if file := self.ranking_file:
            return _ranking(Content(file.sha256, file))
        return self.release.analysis.ranking()

    def group_tokens(self) -> dict[tuple[str, str], str]:
        """What `Entry.groups` holds for each label and value that can be filtered by."""
        return {
            (name, value): f"|{group}.{place}|"
            for group, (name, values) in enumerate(self.groups)
            for place, value in enumerate(values)
        }

    def flagged_since(self) -> dict[int, datetime]:
        """When each flagged patient was first flagged."""
        flagged = self.entries.filter(rank__lte=self.flagged)
        return {key: at for key, at in flagged.values_list("patient", "flagged_since") if at}


@cached(3)
def _ranking(content: Content) -> Ranking:
    return Ranking.from_bytes(content.file.read())


class EntryQuerySet(models.QuerySet["Entry"]):
    def intact(self) -> "EntryQuerySet":
        """The entries that can still be explained: not packed, and with their cohort."""
        return self.filter(worklist__cohort__isnull=False, worklist__is_packed=False)

    def in_full(self) -> "EntryQuerySet":
        """The entries, joined to all that a patient's page needs."""
        related = ("release__analysis", "ranking_file", "cohort")
        whole = self.select_related("patient", *(f"worklist__{name}" for name in related))
        return whole.defer("worklist__cohort__ranges", "worklist__observed")

    def live(self, program: Program, key: UUID) -> "Entry | None":
        return self.filter(worklist__is_live=True).of_patient(program, key)

    def of_patient(self, program: Program, key: UUID) -> "Entry | None":
        """A patient's entry in full, where only one worklist is in question.

        Joining the program, or ordering, would each double PostgreSQL's time to plan this.
        """
        for entry in self.filter(worklist__program=program, patient__key=key).in_full():
            entry.worklist.program = program
            return entry
        return None


class Entry(models.Model):
    """One patient's line. Someone with an enrollment whom the data no longer has is unranked."""

    worklist = models.ForeignKey(Worklist, models.CASCADE, related_name="entries", db_index=False)
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="+", db_index=False)
    rank = models.PositiveIntegerField(null=True)
    risk = models.FloatField(null=True)
    flagged_since = models.DateTimeField(null=True)
    exclusion = models.TextField(blank=True, help_text="The name of the first that they meet.")
    groups = models.TextField(blank=True, help_text="|2.5| is the worklist's group 2, value 5.")
    search = models.TextField(help_text="The ID and details, folded for searching.")
    name = models.CharField(max_length=LONGEST_NAME)
    details = models.JSONField(help_text="Pairs of a label and a value.")
    first_reason = models.TextField(blank=True)

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "entries"
        constraints = [
            models.UniqueConstraint(fields=["patient", "worklist"], name="each_patient_one_line"),
            models.UniqueConstraint(fields=["worklist", "rank"], name="each_rank_once"),
        ]

    def __str__(self) -> str:
        return f"Entry {self.pk}"

    @property
    def enrollment(self) -> Enrollment:
        """The patient's enrollment; a blank, unsaved one if nobody has worked on them."""
        return getattr(self.patient, "enrollment", None) or Enrollment()

    @property
    def reason_parts(self) -> tuple[str, str]:
        """The first reason's heaviest condition, and its others."""
        return self.first_reason.partition(" · ")[::2]

    @property
    def other_details(self) -> list[tuple[str, str]]:
        return [(label, value) for label, value in self.details if not is_part_of_name(label)]


class Refresh(models.Model):
    """A request to score a cohort with the published release, and what came of it."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    cohort = models.ForeignKey(Cohort, models.SET_NULL, null=True, related_name="+")
    cohort_name = models.CharField(max_length=200)
    owns_cohort = models.BooleanField(default=False, help_text="It was imported only for this.")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    applied_at = models.DateTimeField(null=True)
    undone_at = models.DateTimeField(null=True)
    replaced = models.ForeignKey(Worklist, models.PROTECT, null=True, related_name="+")
    report = models.JSONField(default=dict, help_text="See `care.building.reports`.")
    accepted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.CharField(
        "reason for accepting its faults", max_length=LONGEST_REASON, blank=True
    )

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "refreshes"
        constraints = [
            models.CheckConstraint(
                condition=Q(accepted_by=None) | ~Q(reason=""), name="accepted_with_a_reason"
            )
        ]

    def __str__(self) -> str:
        return f"Refresh {self.pk}"

    @property
    def faults(self) -> list[str]:
        return list(self.report.get("faults", []))

    @property
    def is_held(self) -> bool:
        return bool(self.faults) and self.accepted_by_id is None

    def accepts(self, faults: list[str]) -> bool:
        """Whether an admin has accepted every one of these faults."""
        return set(faults) <= set(self.faults if self.accepted_by_id else [])

    def require_undoable(self, live: Worklist | None) -> Worklist:
        """Refuse unless this refresh can be undone. Returns the worklist to go back to."""
        if live is None or live.refresh_id != self.pk:
            raise InputError("Only the refresh that the worklist shows now can be undone.")
        if self.replaced is None:
            raise InputError("There was no worklist before this refresh to go back to.")
        if self.replaced.is_packed:
            raise InputError(f"Only the last {UNDOS_KEPT} refreshes can be undone.")
        self.replaced.require_cohort()
        return self.replaced
