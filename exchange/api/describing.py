"""The portal's rows as the API's answers."""

from typing import Any

from asthma_portal.audit.models import AuditEvent
from asthma_portal.programs.models import User
from care.models import Enrollment, Event, Task, Worklist
from care.models.draws import Draw
from care.patients.listed import ListedPatient
from care.patients.reading import PatientReading, earlier_period
from care.workflow import Status
from cohorts.models import Patient
from exchange.api import answers

Json = dict[str, Any]


def who(patient: Patient) -> Json:
    return {"key": patient.key, "patient_id": patient.record_number}


def worklist(own: Worklist) -> answers.WorklistOut:
    return answers.WorklistOut(
        number=own.pk,
        is_live=own.is_live,
        release=own.release.number,
        as_of=own.dated,
        is_stale=own.is_stale,
        from_test_rows=own.from_test_rows,
        warning=own.warning,
        outcome=own.program.outcome_words,
        patients=own.size,
    )


def line(own: ListedPatient, of: Worklist, *, meets_urgent_check: bool, turn: str | None) -> Json:
    """A line of a worklist. The status is today's, even if the worklist is not."""
    alive = own.status != Status.DIED
    rank = own.rank if alive else None
    return {
        "key": own.key,
        "patient_id": own.record_number,
        "name": own.name,
        "status": own.status if own.listed_at else None,
        "rank": rank,
        "risk": rank and own.risk,
        "flagged": rank is not None and rank <= of.flagged,
        "urgent_check": alive and meets_urgent_check and not own.exclusion,
        "draw": turn if alive and turn else None,
        "exclusion": own.exclusion or None,
        "first_reason": rank and (own.first_reason or None),
    }


def patient(reading: PatientReading, url: str) -> answers.PatientOut:
    entry, release = reading.entry, reading.entry.worklist.release
    work = entry.enrollment
    why = None if work.has_died else reading.explanation
    unreviewed, checks = release.unreviewed, why.checks if why else []
    urgent, turn = any(each.urgent for each in checks), Draw.objects.turn_of(entry.patient)
    return answers.PatientOut.model_validate(
        line(ListedPatient.of(entry), entry.worklist, meets_urgent_check=urgent, turn=turn)
        | {
            "worklist": worklist(entry.worklist),
            "earlier_period": why and (earlier_period(entry) or None),
            "base_rate": why and why.base_rate,
            "explained": bool(why and why.explained),
            "reasons": why.reasons if why else [],
            "contributions": why.contributions if why else [],
            "checks": checks,
            "interventions": [
                {
                    "name": name,
                    "description": release.descriptions.get(name, ""),
                    "model_written": name in unreviewed,
                }
                for name in (why.interventions if why else [])
            ],
            "enrollment": work.listed_at and enrollment(work),
            "tasks": list(map(task, work.steps)),
            "events": list(map(event, entry.patient.events.open())),
            "url": url,
        }
    )


def enrollment(own: Enrollment) -> Json:
    return who(own.patient) | {
        "status": own.status,
        "owner": _username(own.owner),
        "referred": own.referred,
        "do_not_contact": bool(own.contacts.get("do_not_contact")),
        "listed_at": own.listed_at,
        "last_contact": own.last_contact,
        "plan": list(own.plan.all()),
    }


def task(own: Task) -> Json:
    fields = {"number": own.pk, "name": own.name, "due": own.due, "owner": _username(own.owner)}
    return who(own.enrollment.patient) | fields


def event(own: Event) -> Json:
    names = ("kind", "what", "day", "raised_at", "closed_at")
    return who(own.patient) | {"number": own.pk} | {name: getattr(own, name) for name in names}


def change(line: AuditEvent, about: Patient | None) -> Json:
    named = who(about) if about else {"key": None, "patient_id": None}
    return named | {"at": line.at, "kind": line.event.removeprefix("care.")}


def _username(user: User | None) -> str | None:
    return user.username if user else None
