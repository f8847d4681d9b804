"""All that is measured of an analysis, as one value: `summary.json`."""

from dataclasses import dataclass, replace

from asthma_portal.arrays import BoolArray
from asthma_portal.formats import Format, Upgrade
from cohorts.features import Wording
from cohorts.patient_table import PatientTable
from rules.explainer import Explainer
from rules.knowledge import Knowledge, resolve
from rules.rule_set import Grade
from rules.sentences import label
from rules.thresholds import Thresholds
from scoring.analysis.fit import Fit
from scoring.analysis.grading import PhaseCounts
from scoring.analysis.stages import Findings
from scoring.evaluation.characteristics import Characteristic, characteristics
from scoring.evaluation.claims import Claims, claims
from scoring.evaluation.coverage import Coverage, coverage
from scoring.evaluation.faithfulness import Faithfulness, faithfulness, sampled, steadiness
from scoring.evaluation.groupings import ages
from scoring.evaluation.performance import Cutoff, Discrimination, RiskBand, risk_bands, yields
from scoring.evaluation.subgroup_audit import Audit, audit
from scoring.risk.model import RiskModel
from scoring.settings.subgroup import wording_of
from scoring.sharing.transfer import TransferFacts
from scoring.stats.auc import Estimate
from scoring.stats.shares import Share
from scoring.subgroups.protected import ProtectedFacts
from scoring.subgroups.second_model import SecondModelFacts
from scoring.worklist.explanations import Explanations, explain
from scoring.worklist.ranking import Ranking


@dataclass(frozen=True)
class RowCounts:
    patients: int
    with_outcome: Share


@dataclass(frozen=True)
class DataSummary:
    """The table and its split.

    `protected` has the labels of the protected features that the model may learn from.
    """

    outcome: str
    outcome_months: int
    split: str
    features: int
    protected: tuple[str, ...]
    training: RowCounts
    test: RowCounts
    scored: int


@dataclass(frozen=True)
class TopFeature:
    name: str
    label: str
    importance: float


@dataclass(frozen=True)
class ModelSummary:
    """How the model did on the test rows.

    `baseline` is the one column that predicted best by itself in the training rows.
    """

    description: str
    top_features: tuple[TopFeature, ...]
    baseline_label: str
    cross_validated_auc: Estimate | None
    with_all_features: Discrimination
    with_top_features: Discrimination
    baseline: Discrimination
    cutoff: Cutoff
    calibration: tuple[RiskBand, ...]
    yields: dict[int, Cutoff]


@dataclass(frozen=True)
class GradedRules:
    thresholds: Thresholds
    phases: PhaseCounts
    allowed: int
    actionable: int


@dataclass(frozen=True)
class RulesSummary:
    """The search and its rules.

    `unreviewed_items` are allowed by suggestion alone. `items_used` are in allowed rules.
    """

    paper: bool
    sample_rows: int | None
    allowed_only: bool
    grades: dict[Grade, GradedRules]
    items: int
    allowed_items: int
    unreviewed_items: int
    items_used: int
    features_used: int

    @property
    def allowed(self) -> int:
        return sum(each.allowed for each in self.grades.values())

    @property
    def actionable(self) -> int:
        return sum(each.actionable for each in self.grades.values())


@dataclass(frozen=True)
class Evaluation:
    notices: tuple[str, ...]
    data: DataSummary
    model: ModelSummary
    rules: RulesSummary
    coverage: Coverage
    claims: Claims
    characteristics: tuple[Characteristic, ...]
    audit: Audit
    second_model: SecondModelFacts | None
    transfer: TransferFacts | None
    faithfulness: Faithfulness | None = None
    steadiness: float | None = None
    protected: ProtectedFacts | None = None


SUMMARY = Format("summary", Evaluation, (Upgrade(),))


def evaluate(table: PatientTable, findings: Findings) -> Evaluation:
    """Measure an analysis on its test rows, by a model that never saw them.

    Items that are allowed by suggestion alone are counted as unreviewed.
    """
    fit, binning, settings = findings.fit, findings.rule_set.binning, findings.settings
    reviewed = resolve(settings.knowledge or Knowledge(), binning)
    explainer = Explainer(findings.rule_set, settings.marks_in_effect(binning))
    wording = wording_of(table.layout) | explainer.resolution.wording

    test = Ranking.of(table.take(fit.test), fit.unseen_risk[fit.test])
    test = replace(test, table=test.table.widened())
    model, outcome = fit.tested or fit.model, test.table.outcome
    matches = test.matches(findings.rule_set, model, slice(len(test)))
    flagged = explain(test, model, explainer, sampled(test.flagged).tolist())
    reach, explained = coverage(explainer, matches, test.flagged, outcome, ages(test.table))
    return Evaluation(
        notices=findings.notices,
        data=_data(table, findings),
        model=_model(table, fit, test, wording),
        rules=_rules(findings, explainer, reviewed_items=sum(reviewed.allowed)),
        coverage=reach,
        claims=claims(explainer, matches, flagged.rules, outcome),
        characteristics=characteristics(
            table, fit.training, fit.test, fit.facts.top_features, wording
        ),
        audit=audit(table, fit, test, explained, wording),
        second_model=fit.facts.second_model,
        transfer=fit.facts.transfer,
        faithfulness=faithfulness(flagged.matches, dict(enumerate(flagged.rules))),
        steadiness=_steadiness(flagged, fit.retrained) if fit.retrained else None,
        protected=fit.facts.protected,
    )


def _steadiness(first: Explanations, retrained: RiskModel) -> float | None:
    rescored = replace(first.ranking, risk=retrained.risk(first.ranking.table))
    again = explain(rescored, retrained, first.explainer, first.rows.tolist())
    return steadiness(first.explainer.rule_set, first.rules, again.rules)


def _data(table: PatientTable, findings: Findings) -> DataSummary:
    def rows(chosen: BoolArray) -> RowCounts:
        return RowCounts(table.keys["id"][chosen].nunique(), Share.among(table.outcome[chosen]))

    fit = findings.fit
    withheld = fit.facts.protected.withheld if fit.facts.protected else ()
    offered = [each for each in table.layout.features if each.name not in withheld]
    return DataSummary(
        outcome=table.layout.columns.outcome,
        outcome_months=findings.settings.model.outcome_months,
        split=fit.facts.split,
        features=len(offered) - len(fit.facts.left_out),
        protected=tuple(label(f.name, f.wording) for f in offered if f.protected),
        training=rows(fit.training),
        test=rows(fit.test),
        scored=len(findings.ranking),
    )


def _model(
    table: PatientTable, fit: Fit, test: Ranking, wording: dict[str, Wording]
) -> ModelSummary:
    facts, outcome, in_order = fit.facts, table.outcome[fit.test], test.table.outcome
    patient = table.keys["id"][fit.test].factorize()[0]
    return ModelSummary(
        description=facts.model,
        top_features=tuple(
            TopFeature(name, label(name, wording[name]), facts.importance[name])
            for name in facts.top_features
        ),
        baseline_label=label(facts.baseline_feature, wording[facts.baseline_feature]),
        cross_validated_auc=facts.cross_validated_auc,
        with_all_features=Discrimination.of(outcome, fit.unseen_risk[fit.test], patient),
        with_top_features=Discrimination.of(outcome, fit.top_features_risk[fit.test], patient),
        baseline=Discrimination.of(outcome, fit.baseline_score[fit.test], patient),
        cutoff=Cutoff.at(test.flagged, in_order),
        calibration=risk_bands(in_order, test.risk),
        yields=yields(in_order),
    )


def _rules(findings: Findings, explainer: Explainer, reviewed_items: int) -> RulesSummary:
    rule_set, settings, allowed = findings.rule_set, findings.settings, explainer.allowed

    def graded(grade: Grade) -> GradedRules:
        strong = rule_set.strong_rules
        own = strong if grade is Grade.STRONG else rule_set.everything - strong
        thresholds, phases = findings.plan.searches[grade].thresholds, findings.phases[grade]
        return GradedRules(thresholds, phases, len(allowed & own), len(explainer.actionable & own))

    allowed_items = sum(explainer.resolution.allowed)
    return RulesSummary(
        paper=settings.paper,
        sample_rows=settings.sample_rows,
        allowed_only=settings.allowed_only,
        grades={grade: graded(grade) for grade in findings.phases},
        items=len(rule_set.binning.items),
        allowed_items=allowed_items,
        unreviewed_items=allowed_items - reviewed_items,
        items_used=sum(map(allowed.intersect, rule_set.with_item)),
        features_used=sum(map(allowed.intersect, rule_set.with_feature.values())),
    )
