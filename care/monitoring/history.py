"""A program's dated outcomes, gathered from each cohort that has gone live."""

from django.db.models import QuerySet

from asthma_portal.programs.models import Program
from care.models import Monitoring, Worklist
from cohorts.models import Cohort
from cohorts.outcome_history import Definition, OutcomeHistory


def outcome_history(program: Program) -> OutcomeHistory:
    """What is known as of the live worklist. Undone refreshes have no part in it."""
    return _latest(_standing(program))


def history_with(worklist: Worklist, after: Worklist | None) -> OutcomeHistory:
    """What was known as of `after`, and what a new worklist's cohort adds.

    Records whose visits count by another diagnosis than the model's add nothing.
    """
    cohort, wanted = worklist.require_cohort(), definition_of(worklist.release.analysis.cohort)
    earlier = _latest(_standing(worklist.program).filter(worklist__lte=after.pk if after else 0))
    if cohort.report and wanted not in ("", definition_of(cohort)):
        return earlier
    own = cohort.happenings().outcomes
    return earlier.updated(
        own if cohort.report else OutcomeHistory.of(cohort.table(), cohort.as_of)
    )


def definition_of(cohort: Cohort) -> Definition:
    """The diagnosis that makes a visit its outcome. A table does not say."""
    return cohort.report.options.outcome_diagnosis if cohort.report else ""


def _standing(program: Program) -> QuerySet[Monitoring]:
    return Monitoring.objects.filter(worklist__program=program, worklist__refresh__undone_at=None)


def _latest(rows: QuerySet[Monitoring]) -> OutcomeHistory:
    row = rows.exclude(outcomes=None).select_related("outcomes").order_by("worklist").last()
    file = row and row.outcomes
    return OutcomeHistory.from_bytes(file.read()) if file else OutcomeHistory()
