"""The side of the patient page where work is recorded: status, care plan and history."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Prefetch
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import reswap

from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care import forms as care_forms
from care.actions import enrollments, plans, questions, tasks
from care.actions.contacts import change_contacts
from care.actions.events import mark_seen
from care.models import Activity, Draw, Enrollment, Entry, PlanItem, Task
from care.models.draws import Turn
from care.patients.header import header
from care.patients.reading import PatientReading, Reader
from care.workflow import CONTROL_TESTS, OPEN, OWNED, TRANSITIONS, Call, Status, moves_from
from curation.actions import give_feedback
from scoring.worklist.explanations import Explanation

Kind = Activity.Kind
Verb = tuple[type[forms.Form], Callable[..., object]]
SHARED_VERBS: dict[str, Verb] = {
    "note": (care_forms.RequiredNoteForm, tasks.add_note),
    "death": (care_forms.DeathForm, enrollments.record_death),
    "correct": (care_forms.CorrectionForm, enrollments.correct),
}
CLINICIANS_VERBS: dict[str, Verb] = SHARED_VERBS | {
    "answer": (care_forms.AnswerForm, questions.answer)
}
VERBS: dict[str, Verb] = SHARED_VERBS | {
    "decide": (care_forms.DecisionForm, enrollments.decide),
    "assign": (care_forms.AssignmentForm, enrollments.assign),
    "call": (care_forms.CallForm, tasks.record_call),
    "score": (care_forms.ScoreForm, tasks.record_score),
    "ask": (care_forms.RequiredNoteForm, questions.ask),
    "change": (care_forms.TaskChangeForm, tasks.change_task),
    "task": (care_forms.TaskForm, tasks.add_task),
    "complete": (care_forms.TaskDoneForm, tasks.complete_task),
    "seen": (forms.Form, mark_seen),
    "plan": (care_forms.PlanForm, plans.add_to_plan),
    "done": (care_forms.DoneForm, plans.mark_done),
    "unplan": (care_forms.PlanItemForm, plans.remove_from_plan),
}
SUGGESTIONS_IN_VIEW = 3
STALE = (
    "The worklist has changed since this page was opened. "
    "Copy anything that you have typed, reload the page, and check the risk again."
)


@for_roles(Role.CARE_MANAGER)
@require_POST
def act(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    return _run(request, key, VERBS.get(request.POST.get("verb", "")))


@for_roles(Role.CLINICIAN)
@require_POST
def advise(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    return _run(request, key, CLINICIANS_VERBS.get(request.POST.get("verb", "")))


@for_roles(Role.CARE_MANAGER)
@require_POST
def contacts(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    """Save the contacts that the user changed. A form with errors goes back as it was typed."""
    context: dict[str, Any] = {"contacts_sent": True}

    def save(entry: Entry) -> None:
        form = care_forms.ContactsForm(entry.enrollment.contacts_given(entry.details), request.POST)
        if not form.is_valid():
            context["contacts_form"] = form
            raise InputError(
                "Nothing was saved." if request.htmx else care_forms.errors_as_text(form)
            )
        change_contacts(entry=entry, by=request.user, **form.changes())

    return _save_and_show(request, key, save, context)


@for_roles(Role.CLINICIAN)
@require_POST
def refer(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    return _run(request, key, (care_forms.RequiredNoteForm, enrollments.refer))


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
    """What the header and the status, care plan and history cards show."""
    entry, explanation = reading.entry, reading.explanation
    its_tasks = Task.objects.select_related("owner", "line__by").defer("line__shown")
    enrollments_in_full = Enrollment.objects.select_related("owner").prefetch_related(
        Prefetch("tasks", its_tasks)
    )
    found = next(iter(enrollments_in_full.filter(patient=entry.patient)), None)
    enrollment = found or Enrollment()
    enrollment.program = request.program
    history = list(found.activities.with_people()) if found else []
    plan = list(found.plan.all()) if found else []
    contacts = enrollment.contacts_given(entry.details)
    route = "care:act" if Role.CARE_MANAGER in request.roles else "care:advise"
    turn = Draw.objects.turn_of(entry.patient)
    return {
        "entry": entry,
        "turn": turn,
        "is_waiting": turn == Turn.WAITING,
        "explanation": explanation,
        "enrollment": enrollment,
        "events": list(entry.patient.events.open()),
        "history": history,
        "correctable": enrollments.correctable(enrollment, history, request.user, request.roles),
        "plan": plan,
        "unreviewed": entry.worklist.release.unreviewed,
        "descriptions": entry.worklist.release.descriptions,
        "header": header(entry, enrollment, reading.leading_values()),
        "contacts": contacts,
        "contacts_form": care_forms.ContactsForm(contacts),
        "either": reverse(route, args=[request.program.slug, entry.patient.key]),
        **_suggestions(explanation, plan),
        **_in_the_history(enrollment, history),
        **_choices(request, enrollment, contacts.do_not_contact),
    }


def _suggestions(explanation: Explanation | None, plan: list[PlanItem]) -> dict[str, Any]:
    """What is not yet planned. The first few are in view, until there is a plan and no urgency."""
    planned = {item.intervention.casefold() for item in plan}
    numbered = enumerate(explanation.interventions if explanation else [])
    left = [(number, name) for number, name in numbered if name.casefold() not in planned]
    is_urgent = explanation and any(check.urgent for check in explanation.checks)
    in_view = SUGGESTIONS_IN_VIEW if is_urgent or not plan else 0
    return {
        "suggested": [name for _, name in left],
        "suggested_first": left[:in_view],
        "suggested_more": left[in_view:],
    }


def _in_the_history(enrollment: Enrollment, history: list[Activity]) -> dict[str, Any]:
    standing = [line for line in history if not line.is_corrected]
    deaths = (line for line in standing if line.status == Status.DIED and enrollment.has_died)
    scores = [line for line in standing if line.kind == Kind.SCORE]
    was_asked = any(line.kind == Kind.QUESTION for line in standing)
    death = next(deaths, None)
    dates = (line.dated for line in standing if death and death.pk in (line.pk, line.about_id))
    return {
        "death": death,
        "died_on": next(dates, None),
        "last_call": next((line for line in standing if line.kind == Kind.CALL), None),
        "scores": sorted(scores, key=lambda line: (line.day, line.pk)),
        "questions": enrollment.activities.open_questions().select_related("by").reverse()
        if was_asked
        else [],
    }


def _choices(
    request: ProgramRequest, enrollment: Enrollment, do_not_contact: bool
) -> dict[str, Any]:
    """What the user may do. The likeliest move has a button, unless it needs a reason."""
    today, is_manager = timezone.localdate(), Role.CARE_MANAGER in request.roles
    may_move = is_manager and not enrollments.belongs_to_another(enrollment, request.user)
    moves = moves_from(enrollment.status) if may_move else []
    moves = [move for move in moves if not (do_not_contact and move.target == Status.CONTACTING)]
    leading = moves.pop(0) if moves and not moves[0].reasons else None
    referable = enrollment.status not in (Status.ENROLLED, Status.DIED)
    return {
        "leading_move": leading,
        "other_moves": moves,
        "asking": [
            (move, move.reasons_in(request.program), today + timedelta(move.days))
            for move in TRANSITIONS
            if move.asks
        ],
        "is_open": enrollment.status in OPEN,
        "may_call": is_manager and enrollment.status in OWNED,
        "may_refer": Role.CLINICIAN in request.roles and referable,
        "managers": care_forms.managers_of(request.program),
        "call_results": Call.values,
        "control_tests": CONTROL_TESTS,
        "today": today,
    }


def _run(request: ProgramRequest, key: UUID, verb: Verb | None) -> HttpResponse:
    if verb is None:
        raise Http404
    form_class, action = verb

    def save(entry: Entry) -> None:
        if not (form := form_class(request.POST)).is_valid():
            raise InputError(care_forms.errors_as_text(form))
        action(entry=entry, by=request.user, **form.cleaned_data)

    return _save_and_show(request, key, save, {})


def _save_and_show(
    request: ProgramRequest, key: UUID, save: Callable[[Entry], None], context: dict[str, Any]
) -> HttpResponse:
    """Save, and show the patient's work as it now is, whether saved or refused."""
    problem = "" if (entry := _on_screen(request, key)) else STALE
    try:
        if entry:
            save(entry)
    except InputError as refusal:
        problem = str(refusal)
    if not request.htmx:
        if problem:
            messages.error(request, problem)
        return redirect("care:patient", request.program.slug, key)
    if entry is None:
        return reswap(render(request, "care/_problem.html", {"problem": problem}), "none")
    reading = Reader(request.program, request.user).patient(entry)
    context = work_context(request, reading) | context | {"problem": problem}
    response = render(request, "care/_work_update.html", context)
    if not problem:
        response["X-Saved"] = "true"
    return response


def _on_screen(request: ProgramRequest, key: UUID) -> Entry | None:
    """The entry that the page was drawn from. A refresh may have replaced it since."""
    sent = Entry.objects.intact().filter(pk=care_forms.sent_key(request.POST, "entry"))
    return sent.of_patient(request.program, key)
