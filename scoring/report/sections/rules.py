"""The thresholds that were used and why, and how many rules each phase left."""

from asthma_portal.plurals import count_of
from rules.rule_set import Grade
from scoring.evaluation import Evaluation
from scoring.evaluation.summary import GradedRules, RulesSummary
from scoring.report.blocks import Block, Figure, Paragraph, Section, Table
from scoring.report.charts import Axis, Series, lines

TAU_ROWS = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
NOT_MINED = "No rules were mined, for the reason given in the overview."


def section(evaluation: Evaluation) -> Section:
    rules = evaluation.rules
    if not rules.grades:
        return Section("rules", "The rules", [Paragraph(NOT_MINED)])
    blocks: list[Block] = [Paragraph(_search(rules)), _thresholds(rules), _phases(rules)]
    strong = rules.grades[Grade.STRONG]
    blocks += [_tau_curve(strong)] if strong.phases.mined else []
    return Section("rules", "The rules", blocks)


def _search(rules: RulesSummary) -> str:
    rows = "all the training rows"
    if rules.sample_rows:
        rows = f"a random sample of up to {rules.sample_rows:,} training rows"
    items = "the allowed ones among " if rules.allowed_only else ""
    grades = (
        "The paper's settings were used, so there are strong rules only."
        if rules.paper
        else "Supporting rules are shorter, commoner and less confident than strong ones, and fill "
        "a patient's three places where strong rules do not."
    )
    ranges = count_of(rules.items, "value range")
    return f"Rules were mined from {rows}, over {items}{ranges}. {grades}"


def _thresholds(rules: RulesSummary) -> Figure:
    rows: list[tuple[str, ...]] = []
    for grade, graded in rules.grades.items():
        limits, why = graded.thresholds, graded.thresholds.why
        rows += [
            (f"{grade.capitalize()} rules",),
            ("Most conditions", str(limits.max_items), why["max_items"]),
            ("Minimum commonality", f"{100 * limits.min_commonality:g}%", why["min_commonality"]),
            ("Minimum count", f"{limits.min_count:,}", why["min_count"]),
            ("Minimum confidence", f"{100 * limits.min_confidence:g}%", why["min_confidence"]),
            ("Tau", f"{graded.phases.tau:g}", graded.phases.why_tau),
        ]
    return Figure(
        "Thresholds",
        "Commonality is the share of rows with the outcome that fit a rule, and confidence is the "
        "share of rows that fit it that have the outcome.",
        Table(("Threshold", "Value", "Why"), rows, words=(2,)),
    )


def _phases(rules: RulesSummary) -> Figure:
    graded = rules.grades.values()
    counts = {
        "Mined": [each.phases.mined for each in graded],
        "After pruning with tau": [each.phases.pruned for each in graded],
        "With an expected rate that holds up": [each.phases.kept for each in graded],
        "Made of allowed value ranges": [each.allowed for each in graded],
        "Actionable: linked to an intervention": [each.actionable for each in graded],
    }
    rows = [(phase, *(f"{n:,}" for n in (*own, sum(own)))) for phase, own in counts.items()]
    return Figure(
        "Rules left after each phase",
        f"The allowed rules combine {count_of(rules.items_used, 'value range')} of "
        f"{count_of(rules.features_used, 'feature')}.",
        Table(("Phase", *(grade.capitalize() for grade in rules.grades), "All"), rows),
    )


def _tau_curve(strong: GradedRules) -> Figure:
    phases = strong.phases
    left = dict(sorted((*phases.tau_curve, (phases.tau, phases.pruned))))
    sentence = "A rule is dropped unless its confidence beats each shorter form's by more than tau."
    chart = lines(
        [Series("Strong rules", list(left.items()))],
        Axis.spanning("Tau", max(left)),
        Axis.spanning("Rules left", max(left.values()), whole=True),
        label=sentence,
        marked=("The tau used", (phases.tau, phases.pruned)),
    )
    rows = [
        (f"{tau:g}{' (used)' if tau == phases.tau else ''}", f"{count:,}")
        for tau, count in left.items()
        if tau in (*TAU_ROWS, phases.tau)
    ]
    return Figure("Rules left against tau", sentence, Table(("Tau", "Strong rules"), rows), chart)
