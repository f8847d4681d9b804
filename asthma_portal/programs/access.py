"""Who may do what. Views declare their roles, and actions check them again."""

from collections.abc import Callable, Collection
from functools import cache, wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase
from django.urls import resolve, reverse
from django_htmx.middleware import HtmxDetails

from asthma_portal.programs.models import Membership, Program, Role, User

View = Callable[..., HttpResponseBase]


class ProgramRequest(HttpRequest):
    """A request as `for_roles` hands it on."""

    user: User
    htmx: HtmxDetails
    program: Program
    roles: frozenset[Role]
    page_roles: tuple[Role, ...]


def for_roles(*roles: Role) -> Callable[[View], View]:
    """Admit members who hold one of the roles, and turn the URL's slug into their program.

    To anyone who is not a member, the program does not exist.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: ProgramRequest, program: str, **kwargs: Any) -> HttpResponseBase:
            request.program, request.roles = _membership(request.user, program)
            _require_any(request.roles, roles)
            request.page_roles = roles
            return view(request, program=request.program, **kwargs)

        guarded.__dict__["roles"] = frozenset(roles)
        return guarded

    return decorate


@cache
def roles_for(route: str) -> frozenset[Role]:
    """The roles that `for_roles` admits to a page whose address names only the program."""
    return frozenset(resolve(reverse(route, args=["any"])).func.__dict__["roles"])


def require_role(user: User, role: Role | Collection[Role], program: Program) -> frozenset[Role]:
    """Refuse a user who does not hold the role, or one of several. Returns all that they hold."""
    held = user.roles_in(program)
    _require_any(held, [role] if isinstance(role, Role) else role)
    return held


def _require_any(held: frozenset[Role], needed: Collection[Role]) -> None:
    if held.isdisjoint(needed):
        names = " or ".join(role.label.lower() for role in needed)
        raise PermissionDenied(f"This needs the {names} role.")


def _membership(user: User, slug: str) -> tuple[Program, frozenset[Role]]:
    held = Membership.objects.filter(user=user, program__slug=slug).select_related("program")
    if not held:
        raise Http404
    return held[0].program, frozenset(Role(membership.role) for membership in held)
