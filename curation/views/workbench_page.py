"""What the workbench's pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Page, Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from asthma_portal.errors import InputError
from asthma_portal.files.models import DamagedFile
from asthma_portal.pages.editing import SharedForm
from asthma_portal.programs.access import ProgramRequest, View, for_roles
from asthma_portal.programs.models import Program, Role
from curation.actions import Conflict, Seen, edit_draft
from curation.differences import differences
from curation.forms import DraftForm
from curation.live_patients import PatientsOf
from curation.models import Draft, Edit
from curation.workbench import Workbench
from rules.knowledge import Check, Intervention, Knowledge
from scoring.models import Analysis

CHANGES_QUOTED = 6
Change = Callable[[Knowledge], Knowledge]


def at_workbench(view: View) -> View:
    """Open a view to clinicians only, and pass it a `Workbench` in place of the program."""

    @for_roles(Role.CLINICIAN)
    @wraps(view)
    def guarded(
        request: ProgramRequest, program: Program, patients_of: PatientsOf, **kwargs: Any
    ) -> HttpResponseBase:
        draft = Draft.objects.of(program)
        if draft.analysis is None:
            return _unavailable(request)
        try:
            return view(request, Workbench(draft, draft.analysis, patients_of), **kwargs)
        except DamagedFile as error:
            return _unavailable(request, damage=error, analyses=finished_analyses(program))
        except Conflict as conflict:
            messages.error(request, str(conflict))
            return go_to(request, reverse("curation:workbench", args=[program.slug]))

    return guarded


def _unavailable(request: ProgramRequest, **context: object) -> HttpResponse:
    if request.htmx:
        return go_to(request, reverse("curation:workbench", args=[request.program.slug]))
    return render(request, "curation/unavailable.html", context)


def page(
    request: ProgramRequest, bench: Workbench, name: str, /, **context: object
) -> HttpResponse:
    return render(request, f"curation/{name}.html", {"bench": bench, "seen": bench.seen} | context)


def page_of(request: ProgramRequest, things: Any, per_page: int) -> Page[Any]:
    return Paginator(things, per_page).get_page(request.GET.get("page"))


def finished_analyses(program: Program) -> list[Analysis]:
    own = Analysis.objects.finished().filter(program=program).select_related("cohort")
    return list(own.defer("stored_settings", "cohort__layout_json"))


def go_to(request: ProgramRequest, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def seen_by(request: ProgramRequest) -> Seen:
    form = DraftForm(request.POST)
    if not form.is_valid():
        raise BadRequest("The form does not say which draft it was drawn from.")
    return Seen(**form.cleaned_data)


def current_name(
    request: ProgramRequest,
    bench: Workbench,
    find: Callable[[Knowledge, str], Check | Intervention | None],
) -> str:
    """The name in the address, after any renaming since the posted form was drawn."""
    name = request.GET.get("name", "")
    since = seen_by(request).version if request.POST else bench.seen.version
    for later in Edit.objects.filter(program=bench.program, version__gt=since).reverse():
        if old := find(later.before, name):
            was, now = (
                [each for each in side.entries.values() if isinstance(each, type(old))]
                for side in (later.before, later.after)
            )
            name = now[0].name if len(was) == len(now) == 1 else name
    return name


def edit(
    request: ProgramRequest, summary: str, change: Change, seen: Seen | None = None
) -> Edit | None:
    program, user, seen = request.program, request.user, seen or seen_by(request)
    return edit_draft(program=program, change=change, summary=summary, by=user, seen=seen)


def saved(
    request: ProgramRequest,
    bench: Workbench,
    form: forms.Form | None,
    summary: str,
    change: Change,
) -> bool:
    """Make the edit and say so. A refusal goes into the form, so that nothing typed is lost."""
    # A shared form has already merged all that came before this request.
    seen = bench.seen if isinstance(form, SharedForm) else None
    try:
        made = edit(request, summary, change, seen)
    except InputError as refusal:
        if form is None:
            messages.error(request, str(refusal))
        else:
            form.add_error(None, " ".join([str(refusal), *_other_users_changes(refusal, bench)]))
        return False
    messages.success(request, f"{summary}." if made else "Nothing needed to change.")
    return True


def _other_users_changes(refusal: InputError, bench: Workbench) -> list[str]:
    """Quote the conflicting edit, since the form goes on showing what this user typed."""
    other_edit = refusal.other_edit if isinstance(refusal, Conflict) else None
    changes = differences(*other_edit.applied, bench.words) if other_edit else []
    quoted = (f"{each.aspect}: “{each.after}”." for each in changes[:CHANGES_QUOTED])
    return list(dict.fromkeys(["They set:", *quoted])) if changes else []
