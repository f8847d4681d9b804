"""The API's addresses. A function's docstring is its description in the spec."""

from dataclasses import replace
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpRequest
from django.urls import reverse
from ninja import Query, Router
from ninja import Status as WithStatus

from asthma_portal.audit import Client
from asthma_portal.audit.models import AuditEvent
from asthma_portal.programs.models import Program
from care.actions.recording import Refused
from care.actions.referrals import refer_once
from care.audit_events import CareEvent
from care.models import Enrollment, Entry, Event, Task, Worklist
from care.models.draws import DrawPlan
from care.patients.reading import Reader
from care.workflow import Status
from care.worklist.columns import EntryColumns
from cohorts.models import Patient
from exchange.access import Denied
from exchange.api import answers, describing, questions
from exchange.api.describing import Json
from exchange.api.paging import UNKNOWN, Cursor, links

NO_WORKLIST = "This program has no worklist yet. A clinician must publish a release first."
GONE = "The worklist that this cursor reads is gone. Start again without a cursor."
NOT_LISTED = "No such patient is in the data that the worklist now shows."

# Lines of the audit log that are written as work on a patient, or while that work is paused.
CHANGES = Q(subject__startswith="activity ") | Q(
    event__in=(CareEvent.EVENTS_SEEN, CareEvent.WENT_LIVE, CareEvent.DRAWN, CareEvent.DRAW_STOPPED)
)

router = Router()


class TokenRequest(HttpRequest):
    auth: Reader


def _or_error(answer: type[answers.Reply], *others: int) -> dict[int, Any]:
    return {200: answer} | dict.fromkeys((400, 401, 403, 404, 429, *others), answers.ErrorOut)


@router.get("worklist", response=_or_error(answers.WorklistPage, 410))
def worklist(request: TokenRequest, query: Query[questions.WorklistQuery]) -> Json:
    """Every ranked patient, highest risk first.

    A cursor stays with the worklist of its first page, so a refresh makes nobody repeat or go
    missing. Statuses, and deaths, are always as they are now. The answer is 410 once that worklist
    has been replaced twice, or undone.
    """
    reader = request.auth
    own, cursor = _pinned(reader.program, query.cursor)
    end = own.flagged if query.only else own.size
    last = min(cursor.after + query.limit, end)
    entries = own.entries.filter(rank__gt=min(cursor.after, end), rank__lte=last).order_by("rank")
    if query.only:
        entries = entries.exclude(patient__enrollment__status=Status.DIED)
    urgent, lines = EntryColumns.of(own).urgent, reader.lines(entries)
    _require_kept(own)  # Its lines may have been deleted while they were read.
    plan = DrawPlan.objects.running(own.program_id)
    turns = plan.turns([each.patient for each in lines]) if plan else {}
    return {
        "worklist": describing.worklist(own),
        "items": [
            describing.line(
                each,
                own,
                meets_urgent_check=each.rank is not None and bool(urgent[each.rank - 1]),
                turn=turns.get(each.patient),
            )
            for each in lines
        ],
        **links(request, replace(cursor, after=last) if last < end else None),
    }


def _pinned(program: Program, sent: str) -> tuple[Worklist, Cursor]:
    if not sent:
        if (live := Worklist.objects.live(program)) is None:
            raise Denied(404, NO_WORKLIST)
        return live, Cursor("worklist", live.pk)
    cursor = Cursor.parse(sent, "worklist")
    shown = Worklist.objects.filter(program=program, went_live_at__isnull=False)
    if (own := shown.filter(pk=cursor.pinned_to).first()) is None:
        raise Denied(404, UNKNOWN)
    _require_kept(own)
    return own, cursor


def _require_kept(own: Worklist) -> None:
    kept = Worklist.objects.filter(pk__in=Worklist.objects.kept_whole(own.program_id))
    if not kept.filter(pk=own.pk, has_details=True, refresh__undone_at=None).exists():
        raise Denied(410, GONE)


@router.get("patients", response=_or_error(answers.PatientOut))
def find_patient(request: TokenRequest, query: Query[questions.PatientQuery]) -> answers.PatientOut:
    """One patient, by the site's own ID."""
    named = Patient.objects.filter(program=request.auth.program, record_number=query.patient_id)
    if (found := named.first()) is None:
        raise Denied(404, NOT_LISTED)
    return patient(request, found.key)


@router.get("patients/{uuid:key}", response=_or_error(answers.PatientOut))
def patient(request: TokenRequest, key: UUID) -> answers.PatientOut:
    """One patient's risk, reasons, checks and interventions, and the work on them."""
    reader = request.auth
    reading = reader.patient(_entry(reader.program, key))
    page = reverse("care:patient", args=[reader.program.slug, key])
    return describing.patient(reading, request.build_absolute_uri(page))


def _entry(program: Program, key: UUID) -> Entry:
    if (entry := Entry.objects.live(program, key)) is None:
        raise Denied(404, NOT_LISTED)
    return entry


@router.post(
    "patients/{uuid:key}/referrals",
    response={201: answers.ReferralOut} | _or_error(answers.ReferralOut, 409, 413),
)
def refer(request: TokenRequest, key: UUID, referral: questions.ReferralIn) -> WithStatus[Json]:
    """Ask the care managers to review a patient.

    It is safe to send twice. The same note from a token of the same name gets the first referral
    back, with 200 rather than 201, for a week and for as long as it awaits review. A patient who is
    enrolled or has died gets 409.
    """
    reader = request.auth
    entry = _entry(reader.program, key)
    assert isinstance(reader.who, Client)
    try:
        line, is_new = refer_once(entry=entry, by=reader.who, note=referral.note.strip())
    except Refused as refusal:
        raise Denied(409, str(refusal)) from None
    made = describing.who(entry.patient) | {"number": line.pk, "at": line.at}
    return WithStatus(201 if is_new else 200, made)


@router.get("enrollments", response=_or_error(answers.EnrollmentPage))
def enrollments(request: TokenRequest, query: Query[questions.EnrollmentQuery]) -> Json:
    """Every patient whom someone has worked on, whatever their status."""
    reader = request.auth
    rows = Enrollment.objects.started(reader.program.pk).defer("search")
    rows = rows.filter(status=query.status) if query.status else rows
    cursor = Cursor.in_program(query.cursor, "enrollments", reader.program.pk)
    page, following = cursor.page(rows, query.limit)
    whole = page.select_related("patient", "owner").prefetch_related("plan")
    items = map(describing.enrollment, reader.work(whole, attrgetter("patient")))
    return {"items": list(items), **links(request, following)}


@router.get("tasks", response=_or_error(answers.TaskPage))
def tasks(request: TokenRequest, query: Query[questions.PageQuery]) -> Json:
    """The open tasks, oldest first."""
    reader = request.auth
    cursor = Cursor.in_program(query.cursor, "tasks", reader.program.pk)
    rows = Task.objects.filter(enrollment__program=reader.program)
    page, following = cursor.page(rows, query.limit)
    whole = page.select_related("enrollment__patient", "owner")
    items = map(describing.task, reader.work(whole, attrgetter("enrollment.patient")))
    return {"items": list(items), **links(request, following)}


@router.get("events", response=_or_error(answers.EventPage))
def events(request: TokenRequest, query: Query[questions.EventQuery]) -> Json:
    """The visits, deaths and urgent checks that refreshes have found, in the order raised."""
    reader = request.auth
    rows = Event.objects.filter(program=reader.program, replaced_by=None)
    rows = rows.open() if query.only else rows
    rows = rows.filter(raised_at__gte=query.since) if query.since else rows
    cursor = Cursor.in_program(query.cursor, "events", reader.program.pk)
    page, following = cursor.page(rows, query.limit)
    items = map(
        describing.event, reader.work(page.select_related("patient"), attrgetter("patient"))
    )
    return {"items": list(items), **links(request, following)}


@router.get("changes", response=_or_error(answers.ChangePage))
def changes(request: TokenRequest, query: Query[questions.ChangeQuery]) -> Json:
    """What has changed, oldest first.

    To poll, start with `since`, and from then on send the last `poll_cursor` as `cursor`. That
    misses nothing and repeats nothing, whatever the clocks say. Read each changed patient again,
    and after a change with no `key` the worklist and the events.
    """
    reader = request.auth
    cursor = Cursor.in_program(query.cursor, "changes", reader.program.pk)
    log = AuditEvent.objects.filter(CHANGES, program=reader.program)
    latest = log.values_list("pk", flat=True).first() or 0
    if cursor.after > latest:
        raise Denied(404, UNKNOWN)
    if cursor.after < latest:
        reader.program.pause_work()  # A line before the latest may not be committed yet.
    rows = log.filter(pk__lte=latest, at__gte=query.since or questions.EARLIEST)
    page, following = cursor.page(rows, query.limit)
    items = [describing.change(line, about) for line, about in reader.changes(page)]
    polling = following or replace(cursor, after=latest)
    return {"items": items, "poll_cursor": str(polling), **links(request, following)}
