"""Opening one patient's history from a stored cohort."""

from collections.abc import Collection
from datetime import date

from cohorts.models import Cohort
from cohorts.records.asthma import ASTHMA
from cohorts.records.catalog.gaps import NO_RECORD, Gap
from cohorts.records.history.patient import History


def features_with_records(cohort: Cohort) -> Collection[str]:
    """The names of the features that open to records: none, for a cohort made from a table."""
    return ASTHMA.definitions.keys() if cohort.records_id else ()


def history_of(cohort: Cohort, patient_id: str, period: str | None = None) -> History | None:
    """For the period with this label, or else for the patient's latest."""
    if (file := cohort.record_file()) is None:
        return None
    for each in reversed(cohort.layout.periods):
        if each.end and period in (None, each.label):
            records = file.of(patient_id, each.label)
            if len(records):
                told = file.about.gaps
                gaps = told[each.end] if told is not None else _reported_gaps(cohort, each.end)
                return History(ASTHMA, records, each.end, file.about.units, gaps)
    return None


def _reported_gaps(cohort: Cohort, end: date) -> tuple[Gap, ...]:
    """For a records file that does not tell its gaps: the features that were never computed."""
    names = {each.wording.label: name for name, each in ASTHMA.definitions.items()}
    return tuple(
        Gap(names[label], date.min, end, each.reason, is_whole=True)
        for each in (cohort.report.omissions if cohort.report else ())
        for label in each.features
        if label in names and each.reason != NO_RECORD
    )
