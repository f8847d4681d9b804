"""Create programs, change their settings, and manage their members."""

from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.db import models, transaction

from asthma_portal import audit
from asthma_portal.accounts.invitations import forget_credentials, is_unclaimed
from asthma_portal.errors import InputError
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Membership, Program, Role, User

FIRST_ADMIN = "admin"


class AdministrationEvent(models.TextChoices):
    CREATED = "programs.created", "Created the program"
    CHANGED = "programs.changed", "Changed the program's settings"
    ACCOUNT_CREATED = "programs.account_created", "Created an account"
    ROLES_SET = "programs.roles_set", "Set a member's roles"
    RENAMED = "programs.renamed", "Corrected a member's name"
    SIGN_IN_RESET = "programs.sign_in_reset", "Reset a member's sign-in"


class UsernameTaken(InputError):
    """The account may be another person's, so it is added only once an admin has said so."""

    def __init__(self, user: User) -> None:
        super().__init__(f"There is already an account named {user.username}.")
        self.user = user


@transaction.atomic
def first_admin() -> User:
    """The oldest account. An empty installation gets one: a superuser without a password."""
    return User.objects.order_by("pk").first() or User.objects.create_superuser(FIRST_ADMIN)


@transaction.atomic
def create_program(*, program: Program, by: User) -> None:
    """Save a new program, with its creator as its admin."""
    if not by.is_superuser:
        raise PermissionDenied("Only the installation's first admin can create a program.")
    program.save()
    Membership.objects.create(program=program, user=by, role=Role.ADMIN)
    audit.record(AdministrationEvent.CREATED, by=by, program=program, subject=program)


@transaction.atomic
def change_program(*, program: Program, fields: Collection[str], by: User) -> None:
    """Save these fields, which the caller has already changed on `program`."""
    require_role(by, Role.ADMIN, program)
    if changes := {field: getattr(program, field) for field in fields}:
        program.save(update_fields=fields)
        audit.record(
            AdministrationEvent.CHANGED, by=by, program=program, subject=program, **changes
        )


@transaction.atomic
def add_member(
    *,
    program: Program,
    username: str,
    name: str,
    roles: Collection[Role],
    by: User,
    existing: bool = False,
) -> tuple[User, bool]:
    """Give roles to a new account, or to the `existing` one. Also says whether it is new."""
    program.locked()
    require_role(by, Role.ADMIN, program)
    user = User.objects.named(username)
    is_new = user is None
    if user is None:
        user = User.objects.create_user(username.lower(), first_name=name)
        audit.record(
            AdministrationEvent.ACCOUNT_CREATED, by=by, program=program, member=user.username
        )
    elif user.roles_in(program):
        raise InputError(f"{user.username} is already a member. Change their roles in the list.")
    elif not existing:
        raise UsernameTaken(user)
    set_roles(program=program, user=user, roles=roles, by=by)
    return user, is_new


@transaction.atomic
def set_roles(*, program: Program, user: User, roles: Collection[Role], by: User) -> None:
    """Replace a user's roles in a program.

    No roles at all ends the membership. The account stays, for the records that name it.
    """
    program.locked()
    require_role(by, Role.ADMIN, program)
    program.memberships.filter(user=user).delete()
    Membership.objects.bulk_create(Membership(program=program, user=user, role=r) for r in roles)
    if not program.members(Role.ADMIN).exists():
        raise InputError("A program needs an admin. Give that role to someone else first.")
    if not user.memberships.exists() and is_unclaimed(user):
        forget_credentials(user)  # An invitation that was never used ends with the last role.
    audit.record(
        AdministrationEvent.ROLES_SET,
        by=by,
        program=program,
        member=user.username,
        roles=[Role(role).label for role in roles],
    )


@transaction.atomic
def rename_member(*, program: Program, user: User, name: str, by: User) -> None:
    """Change an account's name, and log that in each of its programs."""
    require_role(by, Role.ADMIN, program)
    was = user.get_full_name()
    user.first_name, user.last_name = name, ""
    user.save(update_fields=["first_name", "last_name"])
    audit.record(
        AdministrationEvent.RENAMED,
        by=by,
        program=None,
        account=user,
        member=user.username,
        was=was,
        now=name,
    )


@transaction.atomic
def reset_sign_in(*, program: Program, user: User, by: User) -> None:
    require_role(by, Role.ADMIN, program)
    if not may_reset(user, by):
        raise PermissionDenied("Only an admin of all this member's programs can reset the sign-in.")
    forget_credentials(user)
    audit.record(
        AdministrationEvent.SIGN_IN_RESET, by=by, program=None, account=user, member=user.username
    )


@transaction.atomic
def reset_sign_in_from_server(*, user: User) -> None:
    """Reset a sign-in from the command line, and log that in each of the user's programs."""
    forget_credentials(user)
    audit.record(
        AdministrationEvent.SIGN_IN_RESET, by=None, program=None, account=user, member=user.username
    )


def may_reset(user: User, by: User) -> bool:
    """Whether one user may reset another's sign-in.

    Whoever resets an account can enter it, so that must give them no reach they lack.
    """
    administered = by.memberships.filter(role=Role.ADMIN).values("program")
    reaches_further = user.is_superuser or user.memberships.exclude(program__in=administered)
    return user != by and not reaches_further
