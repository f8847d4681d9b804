"""The ranked list: looking through it, and acting on several patients."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from asthma_portal.jobs.models import Job
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.forms import managers_of, sent_key
from care.models import Worklist
from care.models.events import event_counts
from care.patients.reading import Reader
from care.views import bulk
from care.worklist.listing import SORTS, View, WorklistSearch
from care.worklist.query_form import QueryForm
from curation.models import Release

PER_PAGE = 25
STEPS_REMEMBERED = 200
COLUMNS = {
    "rank": "Rank",
    "name": "Patient",
    "risk": "Risk",
    "reason": "First reason",
    "event": "What happened",
    "checks": "Checks",
    "status": "Status",
    "owner": "Owner",
    "contact": "Last contact",
    "due": "Next step",
}


@for_roles(Role.CARE_MANAGER, Role.CLINICIAN)
@vary_on_headers("HX-Request")
def worklist(request: ProgramRequest, program: Program) -> HttpResponse:
    """Show the worklist.

    Queries come by POST, to keep names out of URLs. A GET shows the user's last one.
    """
    live = Worklist.objects.live(program)
    if live is None:
        return render(request, "care/no_worklist.html", {"job": awaited_job(program, live)})
    return _list(request, live)


@for_roles(Role.CARE_MANAGER)
@require_POST
def act_on_several(request: ProgramRequest, program: Program) -> HttpResponse:
    live = live_or_404(program)
    return _list(request, live, outcome=bulk.apply(request.POST, program, request.user))


def live_or_404(program: Program) -> Worklist:
    if live := Worklist.objects.live(program):
        return live
    raise Http404


def last_query(request: ProgramRequest) -> dict[str, Any]:
    """The user's last query, and the entries around its page, which patient pages step through."""
    return dict(request.session.get(_session_key(request), {"query": {}, "order": []}))


def _session_key(request: ProgramRequest) -> str:
    return f"worklist of {request.program.pk}"


def _list(request: ProgramRequest, live: Worklist, **extra: object) -> HttpResponse:
    managers = managers_of(request.program)
    listing = WorklistSearch(live, request.user)
    form = QueryForm(request.POST or last_query(request)["query"], listing, managers)
    query = form.query()
    keys = listing.keys(query)
    # A page's context lives on until a garbage collection, so it must not hold all the keys.
    page = Paginator(range(len(keys)), PER_PAGE).get_page(query.page)
    before = PER_PAGE if page.has_previous() else 0
    start = (page.number - 1) * PER_PAGE - before
    order = keys[start : start + STEPS_REMEMBERED]
    if (seen := {"query": form.chosen(), "order": order}) != last_query(request):
        request.session[_session_key(request)] = seen
    entries = Reader(request.program, request.user).entries(order[before : before + PER_PAGE])
    counts, covered = listing.counts(), listing.owners - {request.user.pk}
    context = {
        "worklist": live,
        "form": form,
        "query": query,
        "page": page,
        "entries": entries,
        "rows": list(zip(entries, listing.standings([each.pk for each in entries]), strict=True)),
        "covering": [name for key, name in managers.items() if key in covered],
        "attention": counts[View.ATTENTION],
        "happened": [] if query.is_of_events else event_counts(listing.work.events_by_kind()),
        "views": [(view, counts[view]) for view in View if listing.plan or view != View.WAITING],
        "waiting": counts[View.WAITING],
        "enrolled": counts[View.ENROLLED],
        "to_hand_over": listing.work.to_hand_over,
        "columns": {
            name: label
            for name, label in COLUMNS.items()
            if name != ("reason" if query.is_of_events else "event")
            and (name != "checks" or listing.entries.facets.checks)
        },
        "sorts": SORTS,
        "bulk_choices": bulk.choices(request.program, managers),
        **extra,
    }
    if request.htmx:
        is_new = sent_key(request.POST, "worklist") != live.pk
        return render(request, "care/_list_update.html", context | {"is_new": is_new})
    job = awaited_job(request.program, live)
    return render(request, "care/worklist.html", context | {"job": job})


def awaited_job(program: Program, live: Worklist | None) -> Job | None:
    """The build that will bring the published release, or the admin's flagging, to the list."""
    published = Release.objects.published(program)
    if published is None or (
        live and (live.release, live.flagging) == (published, program.flagging)
    ):
        return None
    return Job.objects.filter(program=program, kind="care.build_worklist").first()
