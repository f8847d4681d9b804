"""Whom the rules explain, and whether the rates that they claim come true."""

from scoring.evaluation import Evaluation
from scoring.evaluation.claims import Claim, Claims
from scoring.evaluation.coverage import Coverage, Distribution, HistogramBar
from scoring.evaluation.faithfulness import MOST_SAMPLED, Faithfulness
from scoring.report import faithfulness
from scoring.report.blocks import Block, Figure, Paragraph, Section, Table
from scoring.report.charts import Axis, ChartRow, bars, intervals
from scoring.report.numbers import counted, percent, percent_range, share_of
from scoring.stats.shares import Share

MEANING = (
    "A rule fits a patient who meets all its conditions; that is what the paper counts. It "
    "explains the patient if its expected rate also covers at least half the distance from the "
    "base rate to their risk. True positives are flagged rows that have the outcome."
)
NO_RULES = (
    "There are no rules to show, so no patient is explained. Flagged patients are shown the "
    "model's own contributions instead."
)
NO_AGES = "Adults and children are not told apart, as no column of ages in years was named."
NO_ACTIONS = "No allowed rule has an intervention yet, so none is actionable."


def section(evaluation: Evaluation) -> Section:
    if not evaluation.rules.allowed:
        return Section("explanations", "Explanations", [Paragraph(NO_RULES)])
    coverage, claims = evaluation.coverage, evaluation.claims
    actionable = bool(evaluation.rules.actionable)
    gaps = [NO_AGES] * (coverage.adults is None) + [NO_ACTIONS] * (not actionable)
    blocks: list[Block] = [Paragraph(" ".join([MEANING, *gaps])), _shares(coverage, actionable)]
    if evaluation.faithfulness:
        blocks += _faithfulness(evaluation.faithfulness, evaluation.steadiness)
    if claims.overall:
        base_rate = evaluation.data.test.with_outcome.rate or 0
        blocks += [_claims(claims, claims.overall, base_rate), _examples(claims)]
    if coverage.true_positives.fitted:
        blocks.append(_distribution("Rules", coverage.rules))
    if coverage.true_positives.fitted_by_actionable:
        blocks.append(_distribution("Actionable rules", coverage.actionable_rules))
        blocks.append(_distribution("Distinct actionable value ranges", coverage.actionable_items))
    return Section("explanations", "Explanations", blocks)


def _shares(coverage: Coverage, actionable: bool) -> Figure:
    groups = {
        "Flagged": coverage.flagged,
        "True positives": coverage.true_positives,
        "True positives, 18 or older": coverage.adults,
        "True positives, under 18": coverage.children,
        "All with the outcome": coverage.with_outcome,
    }
    reached = {name: reach for name, reach in groups.items() if reach}
    counts = {"By any allowed rule": [(r.fitted, r.explained) for r in reached.values()]}
    if actionable:
        counts["By an actionable rule"] = [
            (r.fitted_by_actionable, r.explained_by_actionable) for r in reached.values()
        ]
    rows: list[tuple[str, ...]] = []
    for heading, pairs in counts.items():
        rows.append((heading,))
        for (name, reach), pair in zip(reached.items(), pairs, strict=True):
            rows.append((name, *(share_of(Share(count, reach.rows)) for count in pair)))
    return Figure(
        "Shares explained",
        "Care managers see every flagged patient, so the first row matters most.",
        Table(("Test rows", "Fitted", "Explained"), rows),
    )


def _faithfulness(found: Faithfulness, steadiness: float | None) -> list[Block]:
    sentence = f"Measured on {found.patients:,} flagged test rows. {faithfulness.WEIGHTS}"
    title = "Whether the reasons name what drives the risk"
    figure = Figure(title, sentence, faithfulness.table(found, steadiness))
    return [figure, *[Paragraph(faithfulness.STEADINESS)] * (steadiness is not None)]


def _claims(claims: Claims, overall: Claim, base_rate: float) -> Figure:
    graded = claims.by_grade if len(claims.by_grade) > 1 else ()
    named = [
        ("All shown", overall),
        *((str(claim.grade).capitalize(), claim) for claim in graded),
        *((f"Claim {claim.lowest:.0%} to {claim.highest:.0%}", claim) for claim in claims.by_rate),
    ]
    sentence = (
        f"The rules shown to flagged patients claim {percent(overall.expected)}, and "
        f"{percent(overall.observed.value)} of the test rows that fit them had the outcome; their "
        f"mined confidence was {percent(overall.mined)}."
    )
    high = max(max(claim.mined, claim.expected, claim.observed.high) for _, claim in named)
    chart = intervals(
        [ChartRow(name, claim.observed, (claim.expected, claim.mined)) for name, claim in named],
        Axis.spanning("Outcome rate", high, percent=True),
        label=sentence,
        names=("Observed, with 95% interval", "Claimed", "Mined confidence"),
        reference=("All test rows", base_rate),
    )
    rows = [
        (
            name,
            f"{claim.rules:,}",
            *map(percent, (claim.mined, claim.expected, claim.observed.value)),
            percent_range(claim.observed),
        )
        for name, claim in named
    ]
    header = ("Rules", "Number", "Mined", "Claimed", "Observed", "95% interval")
    return Figure("Claimed against observed rates", sentence, Table(header, rows), chart)


def _examples(claims: Claims) -> Figure:
    rows = [
        (
            rule.sentence,
            str(rule.grade),
            f"{rule.shown_to:,}",
            counted(rule.mined),
            percent(rule.expected),
            share_of(rule.observed),
        )
        for rule in claims.examples
    ]
    return Figure(
        "The rules shown most often",
        f"Counted among up to {MOST_SAMPLED} flagged test rows. Each has its counts in the "
        "training rows, the rate it claims, and what came true.",
        Table(("Rule", "Grade", "Shown to", "Mined", "Claimed", "Observed"), rows, words=(1,)),
    )


def _distribution(counting: str, spread: Distribution) -> Figure:
    sd = "" if spread.sd is None else f" (SD {spread.sd:,.1f})"
    sentence = (
        f"A true positive whom any rule fits has {spread.mean:,.1f}{sd} on average, and at most "
        f"{spread.largest:,}."
    )
    drawn = [(_span(bar), bar.rows) for bar in spread.bars]
    total, tallest = sum(rows for _, rows in drawn), max(rows for _, rows in drawn)
    chart = bars(drawn, Axis.spanning("True positives", tallest, whole=True), label=sentence)
    rows = [(span, f"{rows:,}", percent(rows / total)) for span, rows in drawn]
    table = Table((counting, "True positives", "Share"), rows)
    return Figure(f"{counting} per patient", sentence, table, chart)


def _span(bar: HistogramBar) -> str:
    return f"{bar.least:,}" if bar.least == bar.most else f"{bar.least:,} to {bar.most:,}"
