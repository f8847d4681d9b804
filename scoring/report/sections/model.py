"""How well the risks sort the test rows, and whether they come true."""

from asthma_portal.plurals import count_of
from rules.sentences import capitalized
from scoring.evaluation import Evaluation
from scoring.evaluation.performance import Cutoff, RiskBand
from scoring.evaluation.summary import ModelSummary
from scoring.report.blocks import Block, Figure, Paragraph, Section, Table
from scoring.report.charts import Axis, Series, bars, lines
from scoring.report.numbers import (
    auc_range,
    auc_value,
    counted,
    percent,
    percent_range,
    share_of,
)

ROC_ROWS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
FEATURES_DRAWN = 15


def section(evaluation: Evaluation) -> Section:
    model, features = evaluation.model, count_of(evaluation.data.features, "feature")
    blocks: list[Block] = [Paragraph(f"{model.description} The table offers {features}.")]
    blocks += [_auc(model, features), measures(model.cutoff)]
    if model.with_all_features.roc:
        blocks += [_roc(model), _calibration(model.calibration)]
        blocks += [_yield(model)] if model.yields else []
    else:
        blocks.append(Paragraph("The test rows have too few of one outcome value to draw curves."))
    blocks += [_importance(model)] if model.top_features else []
    return Section("model", "The model", blocks)


def _auc(model: ModelSummary, features: str) -> Figure:
    aucs = {
        f"The model, with {features}": model.with_all_features.auc,
        f"With its top {count_of(len(model.top_features), 'feature')}": model.with_top_features.auc,
        f"The best single column: {model.baseline_label}": model.baseline.auc,
        "The model, cross-validated on the training rows": model.cross_validated_auc,
    }
    return Figure(
        "AUC",
        "The chance that a row with the outcome has a higher risk than a row without it; "
        "0.5 is a coin toss.",
        Table(
            ("Predictor", "AUC", "95% interval"),
            [(name, auc_value(auc), auc_range(auc)) for name, auc in aucs.items()],
        ),
    )


def measures(cutoff: Cutoff) -> Figure:
    shares = {
        "Sensitivity": (cutoff.sensitivity, "Rows with the outcome that are flagged"),
        "Specificity": (cutoff.specificity, "Rows without it that are not flagged"),
        "Positive predictive value": (cutoff.ppv, "Flagged rows that have the outcome"),
        "Negative predictive value": (cutoff.npv, "Unflagged rows that do not have it"),
        "Accuracy": (cutoff.accuracy, "Rows where flag and outcome agree"),
    }
    rows = [
        (name, meaning, counted(share), percent(share.rate), percent_range(share.interval))
        for name, (share, meaning) in shares.items()
    ]
    return Figure(
        "Flagging the top 10%",
        f"The paper's measures, with {counted(cutoff.flagged)} test rows flagged.",
        Table(("Measure", "Meaning", "Rows", "Share", "95% interval"), rows, words=(1,)),
    )


def _roc(model: ModelSummary) -> Figure:
    curves = {
        "All features": model.with_all_features.roc,
        "Top features": model.with_top_features.roc,
        "Best single column": model.baseline.roc,
    }
    sentence = "The share of outcomes found, against the share of other rows flagged by mistake."
    chart = lines(
        [Series(name, points) for name, points in curves.items()],
        Axis.spanning("False positive rate", 1, percent=True),
        Axis.spanning("Sensitivity", 1, percent=True),
        label=sentence,
        diagonal="Chance",
    )
    rows = [
        (f"{rate:.0%}", *(percent(dict(points)[rate]) for points in curves.values()))
        for rate in ROC_ROWS
    ]
    return Figure("ROC curve", sentence, Table(("False positive rate", *curves), rows), chart)


def _calibration(bands: tuple[RiskBand, ...]) -> Figure:
    estimates = [estimate for band in bands if (estimate := band.observed.interval)]
    points = [(band.mean_risk, each.value) for band, each in zip(bands, estimates, strict=True)]
    high = max(bands[0].mean_risk, *(estimate.high for estimate in estimates))
    sentence = "Risks can be taken at face value where the observed rates lie near the diagonal."
    chart = lines(
        [Series("Observed, with 95% interval", points, estimates)],
        Axis.spanning("Mean risk", high, percent=True),
        Axis.spanning("Observed rate", high, percent=True),
        label=sentence,
        diagonal="Risk equals rate",
    )
    rows = [
        (
            f"{band.start}% to {band.stop}%" if band.start else f"Top {band.stop}%",
            percent(band.mean_risk),
            share_of(band.observed),
            percent_range(estimate),
        )
        for band, estimate in zip(bands, estimates, strict=True)
    ]
    header = ("Rank", "Mean risk", "Observed rate", "95% interval")
    return Figure("Calibration", sentence, Table(header, rows), chart)


def _yield(model: ModelSummary) -> Figure:
    cutoffs = {size / 100: cutoff for size, cutoff in model.yields.items()}
    found = [(size, cutoff.sensitivity.rate or 0) for size, cutoff in cutoffs.items()]
    right = [(size, cutoff.ppv.rate or 0) for size, cutoff in cutoffs.items()]
    sentence = (
        "A program with more room reaches more of the outcomes, but fewer of those it takes in "
        "would have had one."
    )
    chart = lines(
        [Series("Outcomes reached", found), Series("Outcome rate of those taken", right)],
        Axis.spanning("Capacity, as a share of all patients", max(cutoffs), percent=True),
        Axis.spanning("Share", max(rate for _, rate in found + right), percent=True),
        label=sentence,
    )
    rows = [
        (f"{size:.0%}", f"{each.ppv.of:,}", share_of(each.sensitivity), percent(each.ppv.rate))
        for size, each in cutoffs.items()
    ]
    header = ("Capacity", "Rows taken", "Outcomes reached", "Outcome rate")
    return Figure("Yield against capacity", sentence, Table(header, rows), chart)


def _importance(model: ModelSummary) -> Figure:
    drawn = [(capitalized(f.label), f.importance) for f in model.top_features[:FEATURES_DRAWN]]
    sentence = (
        f"Rules are made of the top {count_of(len(model.top_features), 'feature')}; these add the "
        "most to the model's fit on the training rows."
    )
    axis = Axis.spanning("Share of the total gain", max(share for _, share in drawn), percent=True)
    table = Table(("Feature", "Importance"), [(name, percent(share)) for name, share in drawn])
    return Figure("Top features", sentence, table, bars(drawn, axis, label=sentence))
