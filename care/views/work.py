"""The side of the patient page where work is recorded: status, care plan and history."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import reswap

from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care import forms as care_forms
from care.actions import enrollments, plans, tasks
from care.models import Enrollment, Entry
from care.patients.reading import PatientReading, Reader
from care.workflow import OPEN, OWNED, TRANSITIONS, Call, moves_from
from curation.actions import give_feedback

Verb = tuple[type[forms.Form], Callable[..., object]]
VERBS: dict[str, Verb] = {
    "decide": (care_forms.DecisionForm, enrollments.decide),
    "assign": (care_forms.AssignmentForm, enrollments.assign),
    "call": (care_forms.CallForm, tasks.record_call),
    "note": (care_forms.RequiredNoteForm, tasks.add_note),
    "task": (care_forms.TaskForm, tasks.add_task),
    "complete": (care_forms.TaskDoneForm, tasks.complete_task),
    "correct": (care_forms.CorrectionForm, enrollments.correct),
    "plan": (care_forms.PlanForm, plans.add_to_plan),
    "done": (care_forms.DoneForm, plans.mark_done),
    "unplan": (care_forms.PlanItemForm, plans.remove_from_plan),
}
STALE = (
    "The worklist has changed since this page was opened. "
    "Copy anything that you have typed, reload the page, and check the risk again."
)


@for_roles(Role.CARE_MANAGER)
@require_POST
def act(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    if (verb := VERBS.get(request.POST.get("verb", ""))) is None:
        raise Http404
    return _save_and_show(request, key, verb)


@for_roles(Role.CLINICIAN)
@require_POST
def refer(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    return _save_and_show(request, key, (care_forms.RequiredNoteForm, enrollments.refer))


@for_roles(Role.CARE_MANAGER, Role.CLINICIAN)
@require_POST
def feedback(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    form, entry = care_forms.FeedbackForm(request.POST), _on_screen(request, key)
    if entry is None or not form.is_valid():
        raise Http404
    release, rule = entry.worklist.release, form.cleaned_data["rule"]
    explainer = release.explainer()
    if rule not in explainer.allowed:
        raise Http404
    items, verdict = explainer.rule_set[rule].items, form.cleaned_data["verdict"]
    give_feedback(release=release, items=items, verdict=verdict, by=request.user)
    return render(request, "care/_feedback_sent.html")


def work_context(request: ProgramRequest, reading: PatientReading) -> dict[str, Any]:
    """What the status, care plan and history cards show."""
    entry, explanation = reading.entry, reading.explanation
    found = (
        Enrollment.objects.select_related("owner", "program").filter(patient=entry.patient).first()
    )
    enrollment = found or Enrollment()
    history = list(found.activities.with_people()) if found else []
    plan = list(found.plan.all()) if found else []
    planned = {item.intervention.casefold() for item in plan}
    suggested = explanation.interventions if explanation else []
    today = timezone.localdate()
    may_move = not enrollments.belongs_to_another(enrollment, request.user)
    return {
        "entry": entry,
        "explanation": explanation,
        "enrollment": enrollment,
        "history": history,
        "correctable": enrollments.correctable(enrollment, history, request.user, request.roles),
        "plan": plan,
        "suggested": [name for name in suggested if name.casefold() not in planned],
        "unreviewed": entry.worklist.release.unreviewed,
        "descriptions": entry.worklist.release.descriptions,
        "moves": moves_from(enrollment.status) if may_move else [],
        "asking": [
            (move, move.reasons_in(request.program), today + timedelta(move.days))
            for move in TRANSITIONS
            if move.asks
        ],
        "is_open": enrollment.status in OPEN,
        "is_owned": enrollment.status in OWNED,
        "managers": care_forms.managers_of(request.program),
        "call_results": Call.values,
        "today": today,
    }


def _save_and_show(request: ProgramRequest, key: UUID, verb: Verb) -> HttpResponse:
    """Run a verb, and show the patient's work as it now is, whether saved or refused."""
    entry, problem = _on_screen(request, key), ""
    try:
        _perform(request, entry, verb)
    except InputError as refusal:
        problem = str(refusal)
    if not request.htmx:
        if problem:
            messages.error(request, problem)
        return redirect("care:patient", request.program.slug, key)
    if entry is None:
        return reswap(render(request, "care/_problem.html", {"problem": problem}), "none")
    reading = Reader(request.program, request.user).patient(entry)
    context = work_context(request, reading) | {"problem": problem}
    response = render(request, "care/_work_update.html", context)
    if not problem:
        response["X-Saved"] = "true"
    return response


def _perform(request: ProgramRequest, entry: Entry | None, verb: Verb) -> None:
    form_class, action = verb
    form = form_class(request.POST)
    if entry is None:
        raise InputError(STALE)
    if not form.is_valid():
        raise InputError(care_forms.errors_as_text(form))
    action(entry=entry, by=request.user, **form.cleaned_data)


def _on_screen(request: ProgramRequest, key: UUID) -> Entry | None:
    """The entry that the page was drawn from. A refresh may have replaced it since."""
    own = Entry.objects.intact().filter(worklist__program=request.program, patient__key=key)
    return own.in_full().filter(pk=care_forms.sent_key(request.POST, "entry")).first()
