"""One patient: their risk, the reasons for it, and the records behind those."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from asthma_portal import audit
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.events import CareEvent
from care.explanations import DECISION_RECORD, Scored
from care.models import Activity, Entry
from care.views.work import work_context
from care.views.worklist import remembered
from cohorts.from_records.history import features_with_records, history_of
from cohorts.models import Patient

READERS = (Role.CARE_MANAGER, Role.CLINICIAN)
RULES_PER_PAGE = 10
REFRESHES_SHOWN = 5


@for_roles(*READERS)
def patient(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    entry = Entry.objects.live(program, key)
    if entry is None:
        get_object_or_404(Patient, program=program, key=key)
        messages.info(request, "That patient is not in the data that the worklist now shows.")
        return redirect("care:worklist", program.slug)
    _audit(request, CareEvent.PATIENT_VIEWED, entry.patient)
    context = {"worklist": entry.worklist, "risks": _risks(entry), **_neighbors(request, entry)}
    explanation = None
    if entry.rank:
        scored = Scored(entry.worklist, [entry.rank])
        explanation = scored.explanations[0]
        context |= {
            "reasons": list(zip(scored.shown_rules(0), explanation.reasons, strict=True)),
            "other_rules": len(scored.other_rules(0)),
            "age": scored.age(0),
            "earlier_period": scored.earlier_period(0),
            "recorded": features_with_records(entry.worklist.require_cohort()),
        }
    context |= work_context(request, entry, explanation)
    return render(request, "care/patient.html", context)


@for_roles(*READERS)
def other_rules(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    entry = _ranked_entry(program, key)
    _audit(request, CareEvent.PATIENT_VIEWED, entry.patient)
    scored = Scored(entry.worklist, [entry.rank or 0])
    others = scored.other_rules(0).to_array()
    page = Paginator(others, RULES_PER_PAGE).get_page(request.GET.get("page"))
    rules, seen = [], set(scored.explanations[0].interventions)
    for rule in page:
        reason = scored.explainer.reason(rule, scored.matches, 0)
        rules.append((reason, [name for name in reason.interventions if name not in seen]))
        seen.update(reason.interventions)
    unreviewed = entry.worklist.release.unreviewed
    context = {"key": key, "page": page, "rules": rules, "unreviewed": unreviewed}
    return render(request, "care/_other_rules.html", context)


@for_roles(*READERS)
def records(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    """With `feature`, the records behind that value; without, the year as a timeline."""
    entry = _ranked_entry(program, key)
    worklist = entry.worklist
    period = worklist.period if worklist.from_test_rows else None
    history = history_of(worklist.require_cohort(), entry.patient.record_number, period)
    if history is None:
        raise Http404
    _audit(request, CareEvent.RECORDS_VIEWED, entry.patient)
    if feature := request.GET.get("feature"):
        if (listing := history.behind(feature)) is None:
            raise Http404
        return render(request, "cohorts/records/_records.html", {"listing": listing})
    return render(request, "cohorts/records/_timeline.html", {"history": history})


@for_roles(*READERS)
def decision(request: ProgramRequest, program: Program, key: UUID, pk: int) -> HttpResponse:
    """What was on screen when a decision was made."""
    own = Activity.objects.filter(enrollment__program=program, enrollment__patient__key=key)
    activity = get_object_or_404(own.filter(shown__isnull=False), pk=pk)
    _audit(request, CareEvent.PATIENT_VIEWED, activity.enrollment.patient)
    shown = DECISION_RECORD.from_json(bytes(activity.shown or b""))
    reasons = [(None, reason) for reason in shown.explanation.reasons] if shown.explanation else []
    context = {
        "entry": Entry.objects.live(program, key),
        "activity": activity,
        "shown": shown,
        "reasons": reasons,
        "unreviewed": activity.release.unreviewed if activity.release else set(),
    }
    return render(request, "care/decision.html", context)


def _ranked_entry(program: Program, key: UUID) -> Entry:
    entry = Entry.objects.live(program, key)
    if entry is None or entry.rank is None:
        raise Http404
    return entry


def _audit(request: ProgramRequest, event: CareEvent, patient: Patient) -> None:
    audit.record(event, by=request.user, program=request.program, patient=patient.key)


def _risks(entry: Entry) -> list[dict[str, Any]]:
    """The patient's risk in each of the last few cohorts that had them, oldest first."""
    own = Entry.objects.filter(patient=entry.patient, worklist__in_history=True, rank__gt=0)
    dated = own.values("risk", as_of=F("worklist__dated"), release=F("worklist__release__number"))
    return [dict(each) for each in dated.order_by("-as_of", "-pk")[:REFRESHES_SHOWN]][::-1]


def _neighbors(request: ProgramRequest, entry: Entry) -> dict[str, Any]:
    """The patients before and after, in the list that the user last saw, or else by rank."""
    order = remembered(request)["order"]
    if entry.pk in order:
        at = order.index(entry.pk)
        field, around = "pk", [order[n] if 0 <= n < len(order) else 0 for n in (at - 1, at + 1)]
    else:
        field, around = "rank", [entry.rank - 1, entry.rank + 1] if entry.rank else [0, 0]
    near = entry.worklist.entries.filter(**{f"{field}__in": around})
    keys = dict(near.values_list(field, "patient__key"))
    return {"previous": keys.get(around[0]), "next": keys.get(around[1])}
