"""One patient: their risk, the reasons for it, and the records behind those."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from asthma_portal.files.models import DamagedFile
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.models import Activity, Entry
from care.patients.reading import Reader, earlier_period
from care.views.work import work_context
from care.views.worklist import last_query
from cohorts.from_records.history import features_with_records
from cohorts.models import Patient
from cohorts.records.history.snapshot import Snapshot, snapshot_of

READERS = (Role.CARE_MANAGER, Role.CLINICIAN)
RULES_PER_PAGE = 10


@for_roles(*READERS)
def patient(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    entry = Entry.objects.live(program, key)
    if entry is None:
        get_object_or_404(Patient, program=program, key=key)
        messages.info(request, "That patient is not in the data that the worklist now shows.")
        return redirect("care:worklist", program.slug)
    reading = Reader(program, request.user).patient(entry)
    context: dict[str, Any] = {"worklist": entry.worklist, "risks": reading.past_risks()}
    if explanation := reading.explanation:
        context |= {
            "reasons": list(zip(reading.explanations.rules[0], explanation.reasons, strict=True)),
            "other_rules": len(reading.explanations.other_rules(0)),
            "earlier_period": earlier_period(entry),
            "snapshot": _snapshot(Reader(program, request.user), entry),
            "recorded": features_with_records(entry.worklist.require_cohort()),
        }
    context |= _neighbors(request, entry) | work_context(request, reading)
    return render(request, "care/patient.html", context)


@for_roles(*READERS)
def other_rules(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    entry = _ranked_entry(program, key)
    explanations = Reader(program, request.user).patient(entry).explanations
    others = explanations.other_rules(0).to_array()
    page = Paginator(others, RULES_PER_PAGE).get_page(request.GET.get("page"))
    [explanation] = explanations
    rules, seen = [], set(explanation.interventions)
    for reason in explanations.reasons(0, page):
        rules.append((reason, [name for name in reason.interventions if name not in seen]))
        seen.update(reason.interventions)
    unreviewed = entry.worklist.release.unreviewed
    context = {"key": key, "page": page, "rules": rules, "unreviewed": unreviewed}
    context["descriptions"] = entry.worklist.release.descriptions
    return render(request, "care/_other_rules.html", context)


@for_roles(*READERS)
def records(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    """Show the records behind a `feature`'s value or, without one, the year's timeline."""
    history = Reader(program, request.user).records(_ranked_entry(program, key))
    if history is None:
        raise Http404
    if feature := request.GET.get("feature"):
        if (listing := history.behind(feature)) is None:
            raise Http404
        return render(request, "cohorts/records/_records.html", {"listing": listing})
    return render(request, "cohorts/records/_timeline.html", {"history": history})


@for_roles(*READERS)
def decision(request: ProgramRequest, program: Program, key: UUID, pk: int) -> HttpResponse:
    """Show what was on screen when a decision was made."""
    own = Activity.objects.filter(enrollment__program=program, enrollment__patient__key=key)
    activity = get_object_or_404(own.filter(shown__isnull=False), pk=pk)
    shown = Reader(program, request.user).decision(activity)
    reasons = [(None, reason) for reason in shown.explanation.reasons] if shown.explanation else []
    context = {
        "entry": Entry.objects.live(program, key),
        "activity": activity,
        "shown": shown,
        "reasons": reasons,
        "unreviewed": activity.release.unreviewed if activity.release else set(),
        "descriptions": activity.release.descriptions if activity.release else {},
    }
    return render(request, "care/decision.html", context)


def _snapshot(reader: Reader, entry: Entry) -> Snapshot | None:
    """None without records. The timeline tells of a damaged file, and the page stays usable."""
    try:
        history = reader.records(entry)
    except DamagedFile:
        return None
    return snapshot_of(history) if history else None


def _ranked_entry(program: Program, key: UUID) -> Entry:
    entry = Entry.objects.live(program, key)
    if entry is None or entry.rank is None:
        raise Http404
    return entry


def _neighbors(request: ProgramRequest, entry: Entry) -> dict[str, Any]:
    """The patients before and after, in the list that the user last saw, or else by rank."""
    order = last_query(request)["order"]
    if entry.pk in order:
        at = order.index(entry.pk)
        field, around = "pk", [order[n] if 0 <= n < len(order) else 0 for n in (at - 1, at + 1)]
    else:
        field, around = "rank", [entry.rank - 1, entry.rank + 1] if entry.rank else [0, 0]
    near = entry.worklist.entries.filter(**{f"{field}__in": around})
    keys = dict(near.values_list(field, "patient__key"))
    return {"previous": keys.get(around[0]), "next": keys.get(around[1])}
