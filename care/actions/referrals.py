"""A referral from another system, which may send it more than once."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from asthma_portal.audit import Client
from care.actions.enrollments import refer
from care.actions.recording import lock_patient
from care.models import Activity, Entry, Task

RETRIED_FOR = timedelta(days=7)


@transaction.atomic
def refer_once(*, entry: Entry, by: Client, note: str) -> tuple[Activity, bool]:
    """Refer a patient unless this is a repeat. Returns the referral, and whether it is new.

    A repeat has the same sender and note as a referral that is recent, or still awaits review.
    """
    lock_patient(entry)
    own = Activity.objects.filter(enrollment__patient=entry.patient, kind=Activity.Kind.REFERRAL)
    if same := own.filter(client=str(by), note=note).first():
        is_recent = timezone.now() - same.at < RETRIED_FOR
        if is_recent or Task.objects.filter(line=same).exists():
            return same, False
    return refer(entry=entry, by=by, note=note), True
