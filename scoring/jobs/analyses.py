"""An analysis as jobs.

One job runs every stage, unless the mining is shared among workers. Then that job ends after the
plan and queues a job for each shard, and the last shard to finish queues the first job anew, which
finds the shards and concludes. So no job waits on another.
"""

from collections.abc import Mapping

from django.utils import timezone

from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.running import Run
from asthma_portal.jobs.shards import drop_shards, queue_shard, store_result
from asthma_portal.progress import within
from cohorts.patient_table import PatientTable
from scoring.actions.analyses import queue_stages
from scoring.analysis.fit import Fit, fit_model
from scoring.analysis.rule_search import (
    MinedByGrade,
    MiningRows,
    Plan,
    merge_shards,
    mine_rules,
    mined_from_bytes,
    mined_to_bytes,
    plan_from_bytes,
    plan_search,
    plan_to_bytes,
)
from scoring.analysis.stages import conclude
from scoring.evaluation import SUMMARY, Evaluation, evaluate
from scoring.models import Analysis, Part, Shard
from scoring.risk.storage import model_to_bytes

DELETED = "This analysis has been deleted. Start a new one."


def analyze(run: Run) -> None:
    analysis = Analysis.objects.filter(pk=run.job.subject_id).first()
    if analysis is None:
        raise InputError(DELETED)
    run.progress("Reading the cohort", 0)
    stages = Stages(analysis, run)
    fit = stages.fit()
    plan, mining_rows = stages.plan(fit)
    if stages.needs_shards(plan):
        with run.finishing():
            _store(analysis, stages.new)
            for number in range(analysis.workers):
                queue_shard(analysis.shards.create(number=number), "scoring.mine_shard", run.job)
        return
    evaluation = stages.conclusion(fit, plan, mining_rows, stages.mined(plan, mining_rows))
    with run.finishing():
        _store(analysis, stages.new)
        drop_shards(analysis)
        analysis.headline, analysis.finished_at = _headline(evaluation), timezone.now()
        analysis.save(update_fields=["headline", "finished_at"])


def mine_shard(run: Run) -> None:
    shard = Shard.objects.filter(pk=run.job.subject_id).select_related("analysis").first()
    if shard is None:
        raise InputError(DELETED)
    analysis = shard.analysis
    stages = Stages(analysis, run)
    plan, mining_rows = stages.plan(stages.fit())
    mined = mine_rules(mining_rows, plan, run.progress, (shard.number, analysis.workers))
    data = mined_to_bytes(mined)
    with run.finishing():
        if store_result(analysis, shard, data):
            queue_stages(analysis, after=run.job)


class Stages:
    """An analysis's stages. Each is read from its file or, lacking one, run and noted in `new`."""

    def __init__(self, analysis: Analysis, run: Run) -> None:
        self.analysis, self.settings, self.progress = analysis, analysis.settings, run.progress
        self.table: PatientTable = analysis.cohort.table()
        self.stored = analysis.files()
        self.shards = [shard.file for shard in analysis.shards.all() if shard.file]
        self.new: dict[Part, bytes] = {}

    def fit(self) -> Fit:
        if Part.FIT in self.stored:
            return Fit.from_bytes(self.stored[Part.FIT].read(), self.analysis.risk_model())
        step = within(self.progress, 0, 0.5)
        fit = fit_model(self.table, self.settings.model, step, self.analysis.bundles())
        self.new |= {Part.MODEL: model_to_bytes(fit.model), Part.FIT: fit.to_bytes()}
        return fit

    def plan(self, fit: Fit) -> tuple[Plan, MiningRows]:
        if Part.PLAN in self.stored:
            plan = plan_from_bytes(self.stored[Part.PLAN].read())
            return plan, MiningRows(self.table, fit, plan, self.settings)
        step = within(self.progress, 0.5, 0.7)
        plan, mining_rows = plan_search(self.table, fit, self.settings, step)
        self.new[Part.PLAN] = plan_to_bytes(plan)
        return plan, mining_rows

    def needs_shards(self, plan: Plan) -> bool:
        mined = Part.MINED in self.stored or self.shards
        return self.analysis.workers > 1 and bool(plan.searches) and not mined

    def mined(self, plan: Plan, mining_rows: MiningRows) -> MinedByGrade:
        if Part.MINED in self.stored:
            return mined_from_bytes(self.stored[Part.MINED].read())
        if self.shards:
            self.progress("Putting the workers' rules together", 0.8)
            mined = merge_shards([mined_from_bytes(file.read()) for file in self.shards])
        else:
            step = within(self.progress, 0.7, 0.85)
            mined = mine_rules(mining_rows, plan, step)
        self.new[Part.MINED] = mined_to_bytes(mined)
        return mined

    def conclusion(
        self, fit: Fit, plan: Plan, mining_rows: MiningRows, mined: MinedByGrade
    ) -> Evaluation:
        step = within(self.progress, 0.85, 0.95)
        ranking = self.analysis.ranking() if Part.RANKING in self.stored else None
        findings = conclude(
            self.table, fit, plan, mining_rows, mined, self.settings, step, ranking=ranking
        )
        self.new[Part.RULES] = findings.rule_set.to_bytes()
        if ranking is None:
            self.new[Part.RANKING] = findings.ranking.to_bytes()
        self.progress("Measuring on the test rows", 0.95)
        evaluation = evaluate(self.table, findings)
        self.new[Part.SUMMARY] = SUMMARY.to_json(evaluation)
        return evaluation


def _headline(evaluation: Evaluation) -> dict[str, float | None]:
    auc = evaluation.model.with_all_features.auc
    return {
        "auc": auc.value if auc else None,
        "rules": evaluation.rules.allowed,
        "explained": evaluation.coverage.flagged_explained.rate,
    }


def _store(analysis: Analysis, files: Mapping[Part, bytes]) -> None:
    for part, data in files.items():
        file = StoredFile.objects.store(analysis.program, part.value, data)
        analysis.outputs.create(part=part, file=file)
