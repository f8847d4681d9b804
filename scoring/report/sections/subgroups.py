"""The subgroup audit, and what a second model did for the targets."""

from asthma_portal.plurals import count_of
from scoring.evaluation import Evaluation
from scoring.evaluation.subgroup_audit import Audit, Measures
from scoring.report.blocks import Block, Figure, Notices, Paragraph, Section, Table
from scoring.report.charts import LONGEST_LABEL, Axis, ChartRow, intervals
from scoring.report.numbers import (
    NOT_ESTIMABLE,
    auc_range,
    auc_value,
    gain_with_range,
    percent,
    percent_range,
)
from scoring.report.weak_subgroups import weaknesses
from scoring.stats.auc import Estimate
from scoring.stats.shares import Share
from scoring.subgroups.second_model import Change, Changes, SecondModelFacts, Trial
from scoring.subgroups.standings import LEAST_EVENTS

NO_COLUMNS = (
    "No subgroup or age column was named, so subgroups were not measured. Name them when you "
    "import the table, or with --subgroup and --age."
)
VALIDATION = "Validation rows are the training rows, each scored by trees that did not see it."
NONE_WEAK = "No subgroup that could be measured is served clearly worse than the rest."


def section(evaluation: Evaluation) -> Section:
    audit, second = evaluation.audit, evaluation.second_model
    blocks: list[Block] = [Paragraph(NO_COLUMNS)]
    if audit.subgroups:
        blocks = [
            Paragraph(f"{verdict(audit)} {VALIDATION}"),
            Notices(weaknesses(audit)),
            forest_plot(audit),
            measures_table(audit),
        ]
    if second and second.validation and second.test:
        blocks += [before_and_after(second, second.validation, second.test), _trials(second)]
    return Section("subgroups", "Subgroups", blocks)


def verdict(audit: Audit) -> str:
    """Whether any subgroup is served worse, and of which nothing can be said."""
    if not audit.subgroups:
        return NO_COLUMNS
    weak = len(weaknesses(audit))
    said = f"{count_of(weak, 'subgroup')} may be served worse." if weak else NONE_WEAK
    if unknown := [each.name for each in audit.subgroups if each.test.auc is None]:
        said += f" Too few test rows show how well it serves: {'; '.join(unknown)}."
    return said


def forest_plot(audit: Audit) -> Figure:
    named = _named(audit)
    sentence = (
        "How well the risks sort the patients within each subgroup. An AUC needs "
        f"{LEAST_EVENTS} rows with the outcome and {LEAST_EVENTS} without."
    )
    chart = None
    if everyone := audit.everyone.auc:
        known = [each.auc for _, each in named if each.auc]
        low, high = min(auc.low for auc in known), max(auc.high for auc in known)
        chart = intervals(
            [ChartRow(_short(name), each.auc) for name, each in named],
            Axis.spanning("AUC", high, low=low),
            label=sentence,
            names=("AUC, with 95% interval",),
            reference=("Everyone", everyone.value),
        )
    rows = [
        (name, f"{each.rows:,}", f"{each.events:,}", auc_value(each.auc), auc_range(each.auc))
        for name, each in named
    ]
    header = ("Subgroup", "Rows", "Outcomes", "AUC", "95% interval")
    return Figure("AUC by subgroup", sentence, Table(header, rows), chart)


def measures_table(audit: Audit) -> Figure:
    rows = [
        (
            name,
            *map(_share, (each.flagged, each.sensitivity, each.ppv)),
            _ratio(each.calibration),
            _share(each.explained),
        )
        for name, each in _named(audit)
    ]
    header = ("Subgroup", "Flagged", "Sensitivity", "PPV", "Observed / expected", "Explained")
    sentence = (
        "One cutoff serves everyone, and each figure has its 95% interval below it. Observed / "
        "expected outcomes above 1 means that the risks are too low. Explained is of the flagged. "
        "A figure with too few rows behind it is not estimable."
    )
    return Figure("Flags, calibration and reasons by subgroup", sentence, Table(header, rows))


def before_and_after(second: SecondModelFacts, validation: Changes, test: Changes) -> Figure:
    rows: list[tuple[str, ...]] = []
    parts = {"Validation rows, which decided": validation, "Test rows, which chose nothing": test}
    for heading, changes in parts.items():
        rows += [
            (heading,),
            _change("The target subgroups", changes.targets),
            _change("The rest", changes.rest),
            _change("Everyone", changes.everyone),
        ]
    targets = "; ".join(target.name for target in second.targets)
    unused = "" if second.adopted else " “After” is what it would have given."
    header = ("Patients", "Rows", "Outcomes", "AUC before", "AUC after", "Gain")
    sentence = f"Its targets, smallest first: {targets}. {second.verdict}{unused}"
    return Figure("Before and after the second model", sentence, Table(header, rows))


def _trials(second: SecondModelFacts) -> Figure:
    def row(trial: Trial) -> tuple[str, ...]:
        ratios = (trial.ratios.with_outcome, trial.ratios.without_outcome)
        best = " (best)" if trial == second.best else ""
        return (
            f"{trial.method}{best}",
            *(", ".join(map(str, r)) for r in ratios),
            f"{trial.auc:.3f}",
        )

    header = ("Second model", "Copies with the outcome", "Copies without", "Targets' AUC")
    sentence = (
        "How many times each target's training rows counted, smallest target first, and the AUC "
        "on their validation rows. The more trials, the larger the gain that adoption needs."
    )
    return Figure("The search for ratios", sentence, Table(header, list(map(row, second.trials))))


def _named(audit: Audit) -> list[tuple[str, Measures]]:
    return [("Everyone", audit.everyone), *((each.name, each.test) for each in audit.subgroups)]


def _short(name: str) -> str:
    """Shorten a subgroup's name, by its column first, as it is the value that tells rows apart."""
    column, _, value = name.partition(": ")
    room = max(5, LONGEST_LABEL - len(value) - 2)
    return name if len(column) <= room else f"{column[: room - 1]}…: {value}"


def _share(share: Share | None) -> str:
    return f"{percent(share.rate)}\n{percent_range(share.interval)}" if share else NOT_ESTIMABLE


def _ratio(ratio: Estimate | None) -> str:
    return f"{ratio.value:.2f}\n{ratio.low:.2f} to {ratio.high:.2f}" if ratio else NOT_ESTIMABLE


def _change(name: str, change: Change) -> tuple[str, ...]:
    aucs = (NOT_ESTIMABLE if auc is None else f"{auc:.3f}" for auc in (change.before, change.after))
    return name, f"{change.rows:,}", f"{change.events:,}", *aucs, gain_with_range(change.gain)
