"""What the portal itself writes in a patient's history when a refresh finds something.

Each verb returns its line, or None if it does not apply to the patient. `what` says what was
found, in a sentence. Afterwards the caller gives a line to any patient whom the worklist lacks.
"""

from datetime import date, datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from asthma_portal.programs.models import Program
from care.actions.recording import enrollment_of, record, strike_out
from care.models import Activity, Enrollment, Entry
from care.workflow import COME_BACK, DAYS_TO_CALL, HOSPITAL_CALL, REVIEW_VISIT, Status
from cohorts.models import Patient

Kind = Activity.Kind


@transaction.atomic
def ask_for_call(*, patient: Patient, what: str) -> Activity | None:
    """Give an enrolled patient's owner a call. One that is still open keeps its earlier date."""
    if _locked_status(patient) != Status.ENROLLED:
        return None
    due = timezone.localdate() + timedelta(DAYS_TO_CALL)
    return record(
        _enrollment(patient), Kind.TASK, None, note=what, next_step=HOSPITAL_CALL, due=due
    )


@transaction.atomic
def bring_back(*, patient: Patient, what: str) -> Activity | None:
    """Put a patient up for review today. One who was deferred stays with their owner."""
    status = _locked_status(patient)
    if status not in COME_BACK:
        return None
    enrollment = _enrollment(patient)
    return record(
        enrollment,
        Kind.BROUGHT_BACK,
        None,
        status="" if status == Status.TO_REVIEW else Status.TO_REVIEW,
        owner_id=enrollment.owner_id if status == Status.DEFERRED else None,
        note=what,
        next_step=REVIEW_VISIT,
        due=timezone.localdate(),
    )


@transaction.atomic
def report_death(*, patient: Patient, died_on: date | None) -> Activity | None:
    """Record a death, unless it is known, or a member has corrected this same report."""
    status = _locked_status(patient)
    reports = Activity.objects.filter(enrollment__patient=patient, dated=died_on, by=None)
    was_corrected = Q(correction__by__isnull=False, kind=Kind.DEATH) | Q(
        about__correction__by__isnull=False, about__kind=Kind.DEATH
    )
    if status == Status.DIED or reports.filter(was_corrected):
        return None
    return record(_enrollment(patient), Kind.DEATH, None, status=Status.DIED, dated=died_on)


@transaction.atomic
def redate_death(*, patient: Patient, died_on: date) -> Activity | None:
    """Note another date for a death that the data reported. One that a member recorded stays."""
    patient.program.locked()
    reports = Activity.objects.filter(enrollment__patient=patient, kind=Kind.DEATH, by=None)
    if (death := reports.standing().first()) is None:
        return None
    note = "The data now gives this as the date of death."
    return record(_enrollment(patient), Kind.NOTE, None, about=death, dated=died_on, note=note)


@transaction.atomic
def carry_over_do_not_contact(*, program: Program, survivors: dict[str, int]) -> None:
    """Mark the survivor of each merge with a marked patient. It is done once, and never undone."""
    marked = Enrollment.objects.filter(program=program.locked(), contacts__do_not_contact=True)
    for fhir_id, id in marked.values_list("patient__fhir_id", "patient__record_number"):
        if fhir_id not in survivors:
            continue
        enrollment = _enrollment(Patient.objects.get(pk=survivors[fhir_id]))
        note = f"Carried over from ID {id}, which was merged into this patient."
        if not enrollment.activities.filter(by=None, note=note).exists():
            record(enrollment, Kind.CONTACTS, None, contacts={"do_not_contact": True}, note=note)


@transaction.atomic
def take_back(*, line: Activity, why: str = "The refresh was undone.") -> Activity | None:
    """Strike out a line of the portal's, unless it is corrected or a later move builds on it.

    Take back a patient's lines newest first.
    """
    patient = line.enrollment.patient
    patient.program.locked()
    standing = Activity.objects.filter(enrollment=line.enrollment_id).standing()
    is_built_on = line.status and standing.filter(pk__gt=line.pk).exclude(status="").exists()
    if is_built_on or not standing.filter(pk=line.pk).exists():
        return None
    return strike_out(_enrollment(patient), line, None, note=why, since=_flagged_since(patient))


def _locked_status(patient: Patient) -> str:
    patient.program.locked()
    found = Enrollment.objects.filter(patient=patient).values_list("status", flat=True)
    return found.first() or Status.TO_REVIEW


def _enrollment(patient: Patient) -> Enrollment:
    return enrollment_of(patient, patient.program, _flagged_since(patient))[0]


def _flagged_since(patient: Patient) -> datetime | None:
    live = Entry.objects.filter(patient=patient, worklist__is_live=True)
    return live.values_list("flagged_since", flat=True).first()
