"""Tables 1 to 3 of Luo et al. 2020: who is in the training and test rows, by outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from asthma_portal.arrays import BoolArray, IntArray
from cohorts.features import Wording
from cohorts.patient_table import PatientTable
from rules.sentences import label
from scoring.evaluation.groupings import Grouping, ages, by_age, by_value
from scoring.stats.significance import chi_square_p, trend_p

TOP_FEATURES_LISTED = 12
FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class GroupComparison:
    """Groups by outcome, and their test. `counts` pairs rows without the outcome and with it.

    `sparse` warns that some count is expected to be under five, which makes the P value rough.
    """

    counts: tuple[tuple[int, int], ...]
    p_value: float | None
    sparse: bool

    @classmethod
    def of(cls, counts: IntArray, *, ordered: bool) -> Self:
        """Test the counts. Their last row is of blanks, which have no place in an order."""
        tested = counts[:-1] if ordered else counts
        sizes = tested.sum(axis=1)
        fewest = sizes[sizes > 0] * tested.sum(axis=0).min() / max(1, tested.sum())
        return cls(
            tuple(map(tuple, counts.tolist())),
            trend_p(tested) if ordered else chi_square_p(tested),
            sparse=bool((fewest < FEWEST_EXPECTED).any()),
        )


@dataclass(frozen=True)
class Characteristic:
    """One column's groups. Ordered ones are tested for a trend, and others by chi-square."""

    column: str
    label: str
    groups: tuple[str, ...]
    ordered: bool
    training: GroupComparison
    test: GroupComparison


def characteristics(
    table: PatientTable,
    training: BoolArray,
    test: BoolArray,
    top_features: Sequence[str],
    wording: Mapping[str, Wording],
) -> tuple[Characteristic, ...]:
    """Describe age, the subgroup and protected columns, and the most important features."""
    columns, years = table.layout.columns, ages(table)
    names = [
        columns.age,
        *columns.subgroup,
        *columns.protected,
        *top_features[:TOP_FEATURES_LISTED],
    ]
    cells = dict(table.details.items()) | dict(table.values.items())
    # Each row's part (neither, training or test) and outcome, as one number.
    side = (2 * (training + 2 * test) + table.outcome).astype(np.int8)

    def described(name: str) -> Characteristic:
        words = wording.get(name, Wording())
        if name == columns.age and years is not None:
            grouping = by_age(years)
        else:
            grouping = by_value(cells[name], training, words)
        return Characteristic(
            name,
            label(name, words),
            (*grouping.names, "not recorded"),
            grouping.ordered,
            *_comparisons(grouping, side),
        )

    return tuple(described(name) for name in dict.fromkeys(names) if name and name in cells)


def _comparisons(grouping: Grouping, side: IntArray) -> tuple[GroupComparison, GroupComparison]:
    size = len(grouping.names) + 1
    counts = np.bincount(6 * (grouping.group + 1) + side, minlength=6 * size).reshape(size, 3, 2)
    blanks_last = np.roll(counts, -1, axis=0)
    training, test = (
        GroupComparison.of(blanks_last[:, part], ordered=grouping.ordered) for part in (1, 2)
    )
    return training, test
