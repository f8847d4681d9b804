"""The paper's Tables 1 to 3."""

from collections.abc import Collection, Sequence

from asthma_portal.plurals import count_of
from rules.sentences import capitalized
from scoring.evaluation import Evaluation
from scoring.evaluation.characteristics import Characteristic, GroupComparison
from scoring.evaluation.summary import RowCounts
from scoring.report.blocks import Figure, Section, Table
from scoring.report.numbers import p_value, percent

SPARSE = "†"


def section(evaluation: Evaluation) -> Section:
    data, listed = evaluation.data, evaluation.characteristics
    blocks = (
        _counts("Table 1. The training rows", data.training, listed, [c.training for c in listed]),
        _counts("Table 2. The test rows", data.test, listed, [c.test for c in listed]),
        _tests(listed),
    )
    return Section("patients", "The patients", blocks)


def representation(evaluation: Evaluation, columns: Collection[str | None]) -> Figure | None:
    """Table 1 for these columns alone."""
    if listed := [each for each in evaluation.characteristics if each.column in columns]:
        own = [each.training for each in listed]
        return _counts("Who is in the training rows", evaluation.data.training, listed, own)
    return None


def _counts(
    title: str, part: RowCounts, listed: Sequence[Characteristic], own: Sequence[GroupComparison]
) -> Figure:
    events, size = part.with_outcome.count, part.with_outcome.of
    totals = (size - events, events, size)
    rows: list[tuple[str, ...]] = []
    for characteristic, comparison in zip(listed, own, strict=True):
        rows.append((capitalized(characteristic.label),))
        for group, counts in zip(characteristic.groups, comparison.counts, strict=True):
            if any(counts):
                rows.append((capitalized(group), *map(_cell, (*counts, sum(counts)), totals)))
    names = ("Without the outcome", "With the outcome", "All")
    header = [f"{name}\nn = {total:,}" for name, total in zip(names, totals, strict=True)]
    return Figure(
        title,
        f"{count_of(size, 'row')} of {count_of(part.patients, 'patient')}; each percentage is of "
        "its column.",
        Table(("Characteristic", *header), rows),
    )


def _cell(count: int, total: int) -> str:
    return f"{count:,} ({percent(count / total)})" if total else "0"


def _tests(listed: Sequence[Characteristic]) -> Figure:
    rows = [
        (
            capitalized(each.label),
            "Cochran-Armitage trend" if each.ordered else "Chi-square",
            *map(_tested, (each.training, each.test)),
        )
        for each in listed
    ]
    sentence = (
        "A P value under .05 says that the characteristic differs by outcome (chi-square has "
        "Yates' correction for two groups, and a patient's rows count as independent)."
    )
    if any(cell.endswith(SPARSE) for row in rows for cell in row[2:]):
        sentence += f" {SPARSE} Rough, as fewer than five rows are expected in some cell."
    header = ("Characteristic", "Test", "P, training rows", "P, test rows")
    return Figure("Table 3. Differences by outcome", sentence, Table(header, rows, words=(1,)))


def _tested(comparison: GroupComparison) -> str:
    rough = comparison.sparse and comparison.p_value is not None
    return p_value(comparison.p_value) + (f" {SPARSE}" if rough else "")
