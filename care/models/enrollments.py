"""A patient's enrollment, history, tasks and care plan."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from hashlib import sha256

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from asthma_portal.days import day_of
from asthma_portal.programs.models import Membership, Program, Role, User
from asthma_portal.selecting import select_columns
from care.models.contacts import LABELS, Contacts, dialed, first_contacts
from care.workflow import OPEN, Status
from cohorts.models import Patient
from curation.models import Release


def manager_keys(program_id: int) -> "models.QuerySet[Membership, int]":
    """The primary keys of those who are the program's care managers now."""
    managers = Membership.objects.filter(
        program=program_id, role=Role.CARE_MANAGER, user__is_active=True
    )
    return managers.values_list("user", flat=True)


def _of_former_managers(program_id: int) -> Q:
    return Q(owner__isnull=False) & ~Q(owner__in=manager_keys(program_id))


class EnrollmentManager(models.Manager["Enrollment"]):
    def started(self, program_id: int) -> models.QuerySet["Enrollment"]:
        """The enrollments with any work that stands."""
        return self.filter(program=program_id, listed_at__isnull=False)

    def to_hand_over(self, program_id: int) -> models.QuerySet["Enrollment"]:
        """Open work whose owner is no longer a care manager. It counts as having no owner."""
        theirs = self.filter(_of_former_managers(program_id), program=program_id)
        has_tasks = Exists(Task.objects.filter(enrollment=OuterRef("pk"), owner=OuterRef("owner")))
        return theirs.filter(Q(status__in=OPEN) | has_tasks)

    def mentioning(self, program_id: int, word: str) -> list[int]:
        """The patients whose standing notes or corrected contacts have this folded word."""
        found = self.filter(program=program_id, search__contains=word)
        return select_columns(found, "patient")[0]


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
    brought_back = models.BooleanField(default=False, help_text="By a hospital visit.")
    last_contact = models.DateField(null=True, help_text="The last call that reached them.")
    contacts = models.JSONField(default=dict, help_text="Those that overrule the data.")
    wrong_numbers = models.JSONField(default=list)
    search = models.TextField(blank=True, help_text="Notes and contacts, folded for searching.")
    place = models.PositiveIntegerField(null=True)

    objects = EnrollmentManager()
    shown_by: int | None = None  # The worklist on a care manager's page, while they write.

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
    def has_died(self) -> bool:
        return self.status == Status.DIED

    @property
    def steps(self) -> list["Task"]:
        """The open tasks, soonest first. For many patients, prefetch `tasks`."""
        return list(self.tasks.all()) if self.pk else []

    @property
    def next_steps(self) -> tuple[list["Task"], int]:
        """The tasks that are due or else the soonest one, and how many more there are."""
        tasks = self.steps
        shown = [task for task in tasks if task.due <= timezone.localdate()] or tasks[:1]
        return shown, len(tasks) - len(shown)

    @property
    def fingerprint(self) -> str:
        """A hash of the status, owner, tasks and phone. A page sends back the one it showed."""
        tasks = [(task.pk, task.name, task.due, task.owner_id) for task in self.steps]
        phone = self.contacts.get("phone"), self.wrong_numbers
        return sha256(f"{self.status} {self.owner_id} {tasks} {phone}".encode()).hexdigest()[:16]

    def contacts_given(self, details: Iterable[Sequence[str]]) -> Contacts:
        """The patient's contacts, given the details of their entry."""
        in_data = {name: value for name, (_, value) in first_contacts(details).items()}
        phone, guardian, language = (self.contacts.get(n) or in_data.get(n, "") for n in LABELS)
        phone = "" if self.has_died else phone
        is_wrong = bool(phone) and dialed(phone) in self.wrong_numbers
        return Contacts(
            phone, guardian, language, bool(self.contacts.get("do_not_contact")), is_wrong
        )

    def first_work(self) -> datetime | None:
        """When the oldest line that stands was written, leaving out those that only amend."""
        standing = self.activities.standing()
        return standing.exclude(kind__in=Activity.AMENDING).values_list("at", flat=True).last()


class ActivityQuerySet(models.QuerySet["Activity"]):
    def with_people(self) -> "ActivityQuerySet":
        return self.select_related("by", "owner", "task_owner", "correction").defer("shown")

    def standing(self) -> "ActivityQuerySet":
        return self.filter(correction__isnull=True).defer("shown")

    def open_questions(self) -> "ActivityQuerySet":
        """The questions about living patients that no standing line answers."""
        answers = Activity.objects.standing().filter(
            kind=Activity.Kind.ANSWER, about=OuterRef("pk")
        )
        asked = self.standing().filter(~Exists(answers), kind=Activity.Kind.QUESTION)
        return asked.exclude(enrollment__status=Status.DIED)


class Activity(models.Model):
    """One line of a patient's history. It is never changed: a later line corrects it.

    `shown` is the decision record, which stands alone: see `care.patients.decision_records`.
    `next_step`, `due` and `task_owner` open a task. With no `by` or `client`, the portal wrote it.
    """

    class Kind(models.TextChoices):
        DECISION = "decision", "Decision"
        REFERRAL = "referral", "Referred"
        ASSIGNMENT = "assignment", "Assigned"
        CALL = "call", "Call"
        NOTE = "note", "Note"
        TASK = "task", "Task"
        TASK_CHANGED = "task_changed", "Task changed"
        TASK_DONE = "task_done", "Done"
        CONTACTS = "contacts", "Contacts changed"
        SCORE = "score", "Control score"
        QUESTION = "question", "Question to a clinician"
        ANSWER = "answer", "Answer"
        BROUGHT_BACK = "brought_back", "Brought back"
        DEATH = "death", "Died"
        PLAN = "plan", "Care plan"
        CORRECTION = "correction", "Correction"

    AMENDING = (Kind.PLAN, Kind.CORRECTION)

    enrollment = models.ForeignKey(Enrollment, models.PROTECT, related_name="activities")
    kind = models.CharField(max_length=20, choices=Kind)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    client = models.TextField(default="", help_text="Another system, if one wrote the line.")
    at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=20, choices=Status, blank=True)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.CharField(max_length=100, blank=True)
    note = models.TextField(blank=True)
    next_step = models.CharField(max_length=100, blank=True)
    due = models.DateField(null=True)
    task_owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    replaces = models.BooleanField(
        default=False, help_text="Written when a patient had one next step, which it replaced."
    )
    about = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="A task's line, or a question.",
    )
    dated = models.DateField(null=True, help_text="Of a call, a score or a death.")
    minutes = models.PositiveSmallIntegerField(null=True)
    score = models.PositiveSmallIntegerField(null=True)
    contacts = models.JSONField(default=dict, help_text="Those changed, or a call's wrong number.")
    release = models.ForeignKey(Release, models.PROTECT, null=True, related_name="+")
    shown = models.BinaryField(null=True)
    corrects = models.OneToOneField("self", models.PROTECT, null=True, related_name="correction")

    objects = ActivityQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "activities"
        indexes = [
            # Results counts every line from this alone, without reading notes and decision records.
            models.Index(
                fields=["enrollment", "kind", "status", "reason", "dated", "at", "by"],
                name="activities_counted",
            )
        ]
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

    @property
    def detail(self) -> str:
        """What follows the line's name: its reason, score, minutes and date."""
        reason = self.reason if self.score is None else f"{self.reason} {self.score}"
        parts = (
            reason != str(self) and reason,
            self.minutes and f"{self.minutes} min",
            self.dated and f"on {day_of(self.dated)}",
        )
        return ", ".join(str(part) for part in parts if part)

    @property
    def contacts_in_words(self) -> str:
        words = {True: "yes", False: "no", "": "as in the data"}
        return "; ".join(
            f"{name.replace('_', ' ').capitalize()}: {words.get(value, value)}"
            for name, value in self.contacts.items()
        )

    @property
    def day(self) -> date:
        """When it happened, which may be before it was written."""
        return self.dated or timezone.localdate(self.at)


class TaskManager(models.Manager["Task"]):
    def to_hand_over(self, program_id: int) -> models.QuerySet["Task"]:
        """Tasks whose owner is no longer a care manager. They count as having no owner."""
        return self.filter(_of_former_managers(program_id), enrollment__program=program_id)


class Task(models.Model):
    """Something still to be done. Like the enrollment, it is worked out from the history."""

    line = models.OneToOneField(Activity, models.PROTECT, primary_key=True, related_name="+")
    enrollment = models.ForeignKey(Enrollment, models.PROTECT, related_name="tasks")
    name = models.CharField(max_length=100)
    due = models.DateField()
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    objects = TaskManager()

    class Meta:
        ordering = ["due", "line_id"]

    def __str__(self) -> str:
        return f"{self.name} on {day_of(self.due)}"

    @property
    def is_overdue(self) -> bool:
        return self.due < timezone.localdate()

    @property
    def is_due_today(self) -> bool:
        return self.due == timezone.localdate()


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
