"""Deleting a cohort, together with what past worklists hold of its patients."""

from django.db import transaction

from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Role, User
from care.building.retention import remove_details
from cohorts.actions import delete_cohort, uses_of
from cohorts.models import Cohort


@transaction.atomic
def delete_cohort_everywhere(*, cohort: Cohort, by: User) -> None:
    """Delete a cohort, and keep only the ranks and risks of its past worklists."""
    require_role(by, Role.ADMIN, cohort.program)
    cohort.require_stored()
    if not uses_of(cohort):
        cohort.program.pause_work()
        remove_details(cohort)
    delete_cohort(cohort=cohort, by=by)  # It refuses a cohort that is in use, and says why.
