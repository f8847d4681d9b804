"""The links at the top of a program's pages."""

from collections.abc import Collection
from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from asthma_portal.programs.access import roles_for
from asthma_portal.programs.models import Program, Role

# A member's home is the first of these that they may open.
SECTIONS = [
    ("Cohorts", "cohorts:list"),
    ("Workbench", "curation:workbench"),
    ("Analyses", "scoring:analyses"),
    ("Worklist", "care:worklist"),
    ("Questions", "care:questions"),
    ("Cover", "care:cover"),
    ("Refresh", "care:refresh"),
    ("Results", "care:results"),
    ("Sites", "scoring:sites"),
    ("Jobs", "jobs:list"),
    ("Members", "programs:members"),
    ("Integrations", "exchange:integrations"),
    ("Audit log", "audit:log"),
    ("Settings", "programs:settings"),
]


class NavigationLink(NamedTuple):
    label: str
    route: str
    url: str


def links(program: Program, roles: Collection[Role]) -> list[NavigationLink]:
    return [
        NavigationLink(label, route, reverse(route, args=[program.slug]))
        for label, route in SECTIONS
        if not roles_for(route).isdisjoint(roles)
    ]


def navigation(request: HttpRequest) -> dict[str, object]:
    """Give every template inside a program its `program`, the user's `roles`, and the links."""
    program, roles = getattr(request, "program", None), getattr(request, "roles", ())
    if program is None:
        return {}
    shown = links(program, roles)
    return {"program": program, "roles": roles, "links": shown, "here": _here(request, shown)}


def _here(request: HttpRequest, shown: list[NavigationLink]) -> NavigationLink | None:
    """The link whose address leads to this page, or else the first one in the page's app."""
    above = [link for link in shown if request.path.startswith(link.url)]
    app = request.resolver_match.app_name if request.resolver_match else ""
    beside = (link for link in shown if link.route.startswith(f"{app}:"))
    return max(above, key=lambda link: len(link.url), default=next(beside, None))
