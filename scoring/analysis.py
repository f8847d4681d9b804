"""An analysis, stage by stage: fit, plan, mine, conclude. Jobs and commands both run these."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from asthma_portal.formats import Format
from asthma_portal.progress import Progress, silent, within
from cohorts.patient_table import PatientTable
from rules.rule_set import Grade, RuleSet
from scoring.fit import Fit, fit_model
from scoring.grading import Phases, grade_rules
from scoring.ranking import Ranking, rank
from scoring.risk.storage import model_from_bytes, model_to_bytes
from scoring.rule_search import (
    PLAN,
    Mined,
    Plan,
    Quarry,
    mine_rules,
    mined_from_bytes,
    mined_to_bytes,
    plan_search,
)
from scoring.settings import Settings

NO_CURRENT_ROWS = (
    "The table has no current patients, so the worklist shows the test rows. Their outcomes are "
    "already known."
)
NO_RULES_MET = "No rule met the thresholds, so patients are shown the model's own contributions."


@dataclass(frozen=True)
class Conclusion:
    settings: Settings
    phases: dict[Grade, Phases]
    notices: tuple[str, ...]


CONCLUSION = Format("analysis", 1, Conclusion)


@dataclass(frozen=True, eq=False)
class Findings:
    """`ranking` is of the current patients or, where there are none, of the test rows."""

    settings: Settings
    phases: dict[Grade, Phases]
    notices: tuple[str, ...]
    fit: Fit
    plan: Plan
    mined: Mined
    rule_set: RuleSet
    ranking: Ranking

    def to_files(self) -> dict[str, bytes]:
        conclusion = Conclusion(self.settings, self.phases, self.notices)
        return {
            "analysis.json": CONCLUSION.to_json(conclusion),
            "model.json": model_to_bytes(self.fit.model),
            "fit.parquet": self.fit.to_bytes(),
            "plan.json": PLAN.to_json(self.plan),
            "mined.parquet": mined_to_bytes(self.mined),
            "rules.parquet": self.rule_set.to_bytes(),
            "ranking.parquet": self.ranking.to_bytes(),
        }

    @classmethod
    def from_files(cls, read: Callable[[str], bytes]) -> Self:
        conclusion = CONCLUSION.from_json(read("analysis.json"))
        return cls(
            conclusion.settings,
            conclusion.phases,
            conclusion.notices,
            Fit.from_bytes(read("fit.parquet"), model_from_bytes(read("model.json"))),
            PLAN.from_json(read("plan.json")),
            mined_from_bytes(read("mined.parquet")),
            RuleSet.from_bytes(read("rules.parquet")),
            Ranking.from_bytes(read("ranking.parquet")),
        )


def analyze(
    table: PatientTable,
    settings: Settings,
    progress: Progress = silent,
    *,
    current: PatientTable | None = None,
    earlier: Findings | None = None,
) -> Findings:
    """Scores `current`, else the table's own current rows.

    Of `earlier`, an analysis of the same table, every stage that the settings leave alone is kept.
    """
    if earlier and earlier.settings.model == settings.model:
        fit = earlier.fit
    else:
        fit = fit_model(table, settings.model, within(progress, 0, 0.55))
    if earlier and earlier.settings.mines_like(settings):
        plan, mined = earlier.plan, earlier.mined
    else:
        plan = plan_search(table, fit, settings, within(progress, 0.55, 0.75))
        mined = mine_rules(table, fit, plan, settings, within(progress, 0.75, 0.9))
    return conclude(table, fit, plan, mined, settings, within(progress, 0.9, 1), current=current)


def conclude(
    table: PatientTable,
    fit: Fit,
    plan: Plan,
    mined: Mined,
    settings: Settings,
    progress: Progress = silent,
    *,
    current: PatientTable | None = None,
) -> Findings:
    progress("Pruning and rating the rules", 0)
    rule_set, phases = grade_rules(plan, mined, Quarry(table, fit, plan, settings).rows, settings)
    progress("Scoring the patients", 0.6)
    ranking = _ranking(table, fit, current)
    notices = [*table.layout.notices, *fit.facts.notices, *ranking.notices]
    notices += [NO_RULES_MET] if mined and not len(rule_set) else []
    return Findings(settings, phases, tuple(notices), fit, plan, mined, rule_set, ranking)


def _ranking(table: PatientTable, fit: Fit, current: PatientTable | None) -> Ranking:
    if current is not None:
        ranking = rank(fit.model, current)
        return replace(ranking, notices=current.layout.notices + ranking.notices)
    if not table.labelled.all():
        return rank(fit.model, table.take(~table.labelled))
    rows = table.last_rows(fit.test)
    ranking = Ranking.of(table.take(rows), fit.unseen_risk[rows], from_test_rows=True)
    return replace(ranking, notices=(NO_CURRENT_ROWS,))
