"""An analysis, stage by stage: fit, plan, mine, conclude. Jobs and commands both run these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress, silent, within
from cohorts.patient_table import PatientTable
from rules.rule_set import Grade, RuleSet
from scoring.analysis.fit import Fit, fit_model
from scoring.analysis.grading import PhaseCounts, grade_rules
from scoring.analysis.rule_search import MinedByGrade, MiningRows, Plan, mine_rules, plan_search
from scoring.drift.faults import checked_ranking
from scoring.settings.analysis import Settings
from scoring.sharing.bundle import Bundle
from scoring.worklist.ranking import Ranking

NO_CURRENT_ROWS = (
    "The table has no current patients, so the worklist shows the test rows. Their outcomes are "
    "already known."
)
LOOKS_BROKEN = "The patients to score look broken, beside those that the model learned from."
MEND_OR_ACCEPT = 'Mend the table. If the data is right, add --accept "REASON".'
NO_RULES_MET = "No rule met the thresholds, so patients are shown the model's own contributions."


@dataclass(frozen=True, eq=False)
class Findings:
    """What an analysis found. `ranking` is of the current patients or else of the test rows."""

    settings: Settings
    phases: dict[Grade, PhaseCounts]
    notices: tuple[str, ...]
    fit: Fit
    plan: Plan
    rule_set: RuleSet
    ranking: Ranking


def analyze(
    table: PatientTable,
    settings: Settings,
    progress: Progress = silent,
    *,
    current: PatientTable | None = None,
    bundles: Sequence[Bundle] = (),
    accept: bool = False,
) -> Findings:
    """Run every stage, and score `current` or else the table's own current rows.

    Patients whose data looks broken are refused, unless `accept` is set.
    """
    fit = fit_model(table, settings.model, within(progress, 0, 0.55), bundles)
    ranking = _rank_patients(table, fit, current, accept=accept)
    plan, mining_rows = plan_search(table, fit, settings, within(progress, 0.55, 0.75))
    mined = mine_rules(mining_rows, plan, within(progress, 0.75, 0.9))
    step = within(progress, 0.9, 1)
    return conclude(table, fit, plan, mining_rows, mined, settings, step, ranking=ranking)


def conclude(
    table: PatientTable,
    fit: Fit,
    plan: Plan,
    mining_rows: MiningRows,
    mined: MinedByGrade,
    settings: Settings,
    progress: Progress = silent,
    *,
    ranking: Ranking | None = None,
) -> Findings:
    """Prune and rate the rules, and rank the table's patients unless a ranking is given."""
    progress("Pruning and rating the rules", 0)
    rule_set, phases = grade_rules(plan, mined, mining_rows.rows, settings)
    progress("Scoring the patients", 0.6)
    ranking = _rank_patients(table, fit, None, accept=True) if ranking is None else ranking
    notices = [*table.layout.notices, *fit.facts.notices, *ranking.notices]
    notices += [NO_RULES_MET] if mined and not len(rule_set) else []
    return Findings(settings, phases, tuple(notices), fit, plan, rule_set, ranking)


def _rank_patients(
    table: PatientTable, fit: Fit, other: PatientTable | None, *, accept: bool
) -> Ranking:
    if other is None and table.labelled.all():
        rows = table.last_rows(fit.test)
        ranking = Ranking.of(table.take(rows), fit.unseen_risk[rows], from_test_rows=True)
        return replace(ranking, table=ranking.table.widened(), notices=(NO_CURRENT_ROWS,))
    current = table.take(table.current()) if other is None else other
    ranking, faults = checked_ranking(fit.model, fit.facts.importance, table, current)
    if faults.grave and not accept:
        raise InputError("\n  ".join([LOOKS_BROKEN, *faults.grave]) + f"\n{MEND_OR_ACCEPT}")
    broken = [" ".join([LOOKS_BROKEN, *faults.grave])] if faults.grave else []
    read = () if other is None else other.layout.notices
    return replace(
        ranking, table=ranking.table.widened(), notices=(*broken, *read, *ranking.notices)
    )
