"""The links at the top of a program's pages."""

from collections.abc import Collection
from typing import NamedTuple

from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from asthma_portal.programs.models import Program, Role

ADMIN, CLINICIAN, CARE_MANAGER = Role.ADMIN, Role.CLINICIAN, Role.CARE_MANAGER

# A member's home is the first of these that they may open.
SECTIONS: list[tuple[str, str, set[Role]]] = [
    ("Cohorts", "cohorts:list", {ADMIN}),
    ("Workbench", "curation:workbench", {CLINICIAN}),
    ("Analyses", "scoring:analyses", {ADMIN, CLINICIAN}),
    ("Worklist", "care:worklist", {CARE_MANAGER, CLINICIAN}),
    ("Refresh", "care:refresh", {ADMIN}),
    ("Results", "care:results", {ADMIN, CLINICIAN, CARE_MANAGER}),
    ("Sites", "scoring:sites", {ADMIN}),
    ("Jobs", "jobs:list", {ADMIN}),
    ("Members", "programs:members", {ADMIN}),
    ("Audit log", "audit:log", {ADMIN}),
    ("Settings", "programs:settings", {ADMIN}),
]


class Link(NamedTuple):
    label: str
    route: str
    url: str


def links(program: Program, roles: Collection[Role]) -> list[Link]:
    found = []
    for label, route, allowed in SECTIONS:
        try:
            if not allowed.isdisjoint(roles):
                found.append(Link(label, route, reverse(route, args=[program.slug])))
        except NoReverseMatch:
            pass
    return found


def navigation(request: HttpRequest) -> dict[str, object]:
    """Give every template inside a program its `program`, the user's `roles`, and the links."""
    program, roles = getattr(request, "program", None), getattr(request, "roles", ())
    if program is None:
        return {}
    shown = links(program, roles)
    return {"program": program, "roles": roles, "links": shown, "here": _here(request, shown)}


def _here(request: HttpRequest, shown: list[Link]) -> Link | None:
    """The link whose address leads to this page, or else the first one in the page's app."""
    above = [link for link in shown if request.path.startswith(link.url)]
    app = request.resolver_match.app_name if request.resolver_match else ""
    beside = (link for link in shown if link.route.startswith(f"{app}:"))
    return max(above, key=lambda link: len(link.url), default=next(beside, None))
