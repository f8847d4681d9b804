"""Finding the live entries of the patients whom an EHR names."""

from collections.abc import Collection

from django.db.models import Q

from asthma_portal.programs.models import Program
from care.models import EhrSettings, Entry, Worklist
from care.models.worklists import EntryQuerySet
from care.workflow import Status
from cohorts.models import Cohort, Patient


def mrn_system_of(program: Program) -> str:
    """The admin's, or else that by which the live cohort was read from FHIR. It may be blank."""
    if system := EhrSettings.objects.of(program).mrn_system:
        return system
    cohorts = Worklist.objects.filter(program=program, is_live=True).values("cohort")
    cohort = Cohort.objects.filter(pk__in=cohorts).only("report_json").first()
    return (cohort.report.options.mrn_system or "") if cohort and cohort.report else ""


def patients_with(program: Program, field: str, values: Collection[str]) -> set[int]:
    """The primary keys of those whose "fhir_id" or "record_number" is one of these, exactly."""
    # PostgreSQL refuses a NUL. Blanks are excluded as in the index of FHIR IDs, so that it is used.
    among = Q(**{f"{field}__in": [value for value in values if "\0" not in value]})
    found = Patient.objects.filter(among, program=program).exclude(**{field: ""})
    return set(found.values_list("pk", flat=True))


def has_fhir_ids(program: Program) -> bool:
    return Patient.objects.filter(program=program).exclude(fhir_id="").exists()


def live_entries(program: Program) -> EntryQuerySet:
    """The entries of the living, each with its enrollment."""
    live = Entry.objects.filter(worklist__program=program, worklist__is_live=True)
    living = live.exclude(patient__enrollment__status=Status.DIED)
    return living.in_full().select_related("patient__enrollment__owner")
