"""Correcting how to reach a patient. What is corrected overrules every later refresh."""

from django.db import transaction

from asthma_portal.programs.models import User
from care.actions.recording import lock_enrollment, record, require_alive
from care.models import Activity, Entry


@transaction.atomic
def change_contacts(*, entry: Entry, by: User, **changes: str | bool) -> Activity | None:
    """Set any of `phone`, `guardian`, `language` and `do_not_contact`. A blank uses the data's."""
    if not changes:
        return None
    enrollment = lock_enrollment(entry, by)
    require_alive(enrollment)
    return record(enrollment, Activity.Kind.CONTACTS, by, contacts=changes)
