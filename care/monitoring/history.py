"""What is known of a program's outcomes and lists. Undone refreshes have no part in it."""

from django.db.models import QuerySet

from asthma_portal.caching import cached
from asthma_portal.programs.models import Program
from care.models import Monitoring, Worklist
from cohorts.models import Cohort
from cohorts.outcome_history import Definition, OutcomeHistory
from scoring.monitoring.findings import FINDINGS, MonitoringFindings


def outcome_history(program: Program) -> OutcomeHistory:
    """The dated outcomes, as of the live worklist."""
    return _history(standing(program))


def findings_of(program: Program) -> MonitoringFindings:
    """How each followed list has fared, as of the live worklist."""
    return latest_findings(standing(program))


def history_with(worklist: Worklist, after: Worklist | None) -> OutcomeHistory:
    """What was known as of `after`, and what a new worklist's cohort adds.

    Records whose visits count by another diagnosis than the model's add nothing.
    """
    cohort, wanted = worklist.require_cohort(), definition_of(worklist.release.analysis.cohort)
    earlier = _history(standing_as_of(after))
    if cohort.happenings_file is None:
        return earlier.updated(OutcomeHistory.of(cohort.table_without_features(), cohort.as_of))
    own = cohort.happenings().outcomes
    return earlier.updated(own) if wanted in ("", own.definition) else earlier


def definition_of(cohort: Cohort) -> Definition:
    """The diagnosis that makes a visit its outcome. A table does not say."""
    return cohort.report.options.outcome_diagnosis if cohort.report else ""


def standing(program: Program) -> QuerySet[Monitoring]:
    """The program's rows, oldest first."""
    own = Monitoring.objects.filter(worklist__program=program, worklist__refresh__undone_at=None)
    return own.defer("findings_json").order_by("worklist")


def standing_as_of(worklist: Worklist | None) -> QuerySet[Monitoring]:
    if worklist is None:
        return Monitoring.objects.none()
    return standing(worklist.program).filter(worklist__lte=worklist.pk)


def latest_findings(rows: QuerySet[Monitoring]) -> MonitoringFindings:
    stored = rows.exclude(findings_json="").values_list("findings_json", flat=True).last()
    return _parsed(stored) if stored else MonitoringFindings()


@cached(2)
def _parsed(stored: str) -> MonitoringFindings:
    return FINDINGS.from_json(stored.encode())


def _history(rows: QuerySet[Monitoring]) -> OutcomeHistory:
    row = rows.exclude(outcomes=None).select_related("outcomes").last()
    file = row and row.outcomes
    return OutcomeHistory.from_bytes(file.read()) if file else OutcomeHistory()
