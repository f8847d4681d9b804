"""Users, programs, roles and memberships."""

from typing import ClassVar

from django.contrib.auth.models import AbstractUser
from django.contrib.auth.models import UserManager as BaseUserManager
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import connection, models


class Role(models.TextChoices):
    ADMIN = "admin", "Admin"
    CLINICIAN = "clinician", "Clinician"
    CARE_MANAGER = "care_manager", "Care manager"


class UserManager(BaseUserManager["User"]):
    use_in_migrations = False

    def named(self, username: str) -> "User | None":
        return self.filter(username__iexact=username).first()

    def members_of(self, program: "Program") -> models.QuerySet["User"]:
        """A program's members, each with `held`, their memberships in it."""
        held = models.Prefetch("memberships", program.memberships.order_by("pk"), to_attr="held")
        members = self.filter(pk__in=program.memberships.values("user"))
        return members.prefetch_related(held, "authenticator_set").order_by("username")


class User(AbstractUser):
    """A person who signs in.

    A superuser may create programs. Inside a program, only roles count.
    """

    objects: ClassVar[UserManager] = UserManager()

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    def roles_in(self, program: "Program") -> frozenset[Role]:
        held = Membership.objects.filter(user=self, program=program, user__is_active=True)
        return frozenset(map(Role, held.values_list("role", flat=True)))


def _advisory_lock(name: str, mode: str = "") -> None:
    """SQLite needs none, as it lets in one writer at a time."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_advisory_xact_lock{mode}(hashtextextended(%s, 0))", [name])


class Program(models.Model):
    name = models.CharField(max_length=100)
    slug = models.SlugField(unique=True)
    outcome_words = models.CharField(
        "outcome in words",
        max_length=200,
        default="a hospital visit for asthma in the next year",
        help_text="Completes the sentence “The risk of …” on every page.",
    )
    capacity = models.PositiveIntegerField(
        default=500,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000_000)],
        help_text="How many patients can be enrolled at one time; often about 3% of them.",
    )
    decline_reasons = models.TextField(
        "reasons for declining",
        default="Not interested\nNo time\nFeels well",
        help_text="One on each line. “Other” is always offered. Past decisions keep their words.",
    )
    discharge_reasons = models.TextField(
        "reasons for discharge",
        default="Goals met\nLeft the program\nLost contact\nMoved away",
        help_text="One on each line. “Other” is always offered.",
    )
    flagging = models.JSONField(default=dict, help_text="See `scoring.worklist.flagging`.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def locked(self, *, pause_work: bool = True) -> "Program":
        """Lock the program until the caller's transaction ends, and return it as it is now.

        Work on patients waits too, unless the caller changes nothing that such work relies on.
        """
        program = Program.objects.select_for_update(no_key=True).get(pk=self.pk)
        if pause_work:
            self.pause_work()
        return program

    def pause_work(self) -> None:
        """Wait for the work in hand to be committed. In a transaction, keep new work waiting."""
        _advisory_lock(f"work in {self.pk}")

    def working_on(self, what: str) -> "Program":
        """Lock one thing, such as "patient 7", until the caller's transaction ends.

        Work on other things goes on, but the program's roles, settings and live worklist hold
        still. It returns the program as it is now. Never call `locked` after it.
        """
        _advisory_lock(f"work in {self.pk}", "_shared")
        _advisory_lock(f"{what} in {self.pk}")
        return Program.objects.get(pk=self.pk)

    def reasons_for(self, move: str) -> tuple[str, ...]:
        """The admin's reasons to "decline" or to "discharge"."""
        return tuple(getattr(self, f"{move}_reasons").splitlines())

    def members(self, role: Role) -> models.QuerySet[User]:
        holders = User.objects.filter(memberships__program=self, memberships__role=role)
        return holders.filter(is_active=True).order_by("username")


class Membership(models.Model):
    """One role of one user in one program."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["program", "user", "role"], name="each_role_once")
        ]

    def __str__(self) -> str:
        return f"{self.user} as {self.get_role_display().lower()}"
