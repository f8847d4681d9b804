"""The subgroups that a table's columns define, and which of them the model serves badly."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from cohorts.patient_table import PatientTable
from scoring.risk.boosting import downsampled
from scoring.settings.subgroup import Subgroup, SubgroupCondition, cells_of
from scoring.stats.auc import Z_95, Estimate, auc_interval

AGE_BOUNDS = (6, 18, 65)
MOST_VALUES = 12
MOST_CATEGORIES = 40
LEAST_EVENTS = 10
LEAST_SHORTFALL = 0.02
MOST_PROPOSED = 4


@dataclass(frozen=True)
class Standing:
    """A subgroup on the validation rows. `weak` is clearly below the others of its column."""

    subgroup: Subgroup
    rows: int
    events: int
    auc: Estimate | None
    weak: bool


def estimable_auc(outcome: BoolArray, risk: FloatArray) -> Estimate | None:
    return auc_interval(outcome, risk) if is_estimable(outcome) else None


def is_estimable(outcome: BoolArray) -> bool:
    return bool(min(outcome.sum(), (~outcome).sum()) >= LEAST_EVENTS)


def standings(table: PatientTable, training: IntArray, risk: FloatArray) -> list[Standing]:
    """Measure the subgroups of each subgroup column, then of age. `training` is in random order."""
    columns, outcome = table.layout.columns, table.outcome
    sample, found = downsampled(training, table), []
    # In order of risk, which makes each subgroup's AUC several times quicker to work out.
    sample = sample[np.argsort(risk[sample])]
    is_training = np.zeros(len(table), bool)
    is_training[training] = True
    for column in dict.fromkeys(filter(None, (*columns.subgroup, columns.age))):
        measured = []
        for subgroup, members in subgroups_of(table, column, training):
            drawn = sample[members[sample]]
            if rows := int(np.count_nonzero(members & is_training)):
                events = int(np.count_nonzero(members & is_training & outcome))
                auc = estimable_auc(outcome[drawn], risk[drawn])
                measured.append((subgroup, rows, events, auc))
        aucs = [auc for *_, auc in measured]
        found += [Standing(*each, weak=_is_weak(each[-1], aucs)) for each in measured]
    return found


def subgroups_of(
    table: PatientTable, column: str, training: IntArray
) -> Iterator[tuple[Subgroup, BoolArray]]:
    """The subgroups into which a column divides the training rows, each with all its members."""
    cells = cells_of(table, column)
    cells = cells if pd.api.types.is_numeric_dtype(cells) else cells.astype("category")
    for conditions in _divisions(cells.iloc[training], is_age=column == table.layout.columns.age):
        yield Subgroup(conditions), np.logical_and.reduce([c.met_by(cells) for c in conditions])


def standing_of(
    subgroup: Subgroup, table: PatientTable, training: IntArray, risk: FloatArray
) -> Standing:
    """Measure a subgroup that has no peers to be weaker than."""
    rows = training[subgroup.members(table)[training]]
    outcome = table.outcome[rows]
    auc = estimable_auc(outcome, risk[rows])
    return Standing(subgroup, len(rows), int(outcome.sum()), auc, weak=False)


def proposed(listed: list[Standing]) -> list[Subgroup]:
    """List the weak subgroups, weakest first."""
    weak = sorted((each.auc.value, each.subgroup) for each in listed if each.weak and each.auc)
    return [subgroup for _, subgroup in weak[:MOST_PROPOSED]]


def _is_weak(auc: Estimate | None, column: list[Estimate | None]) -> bool:
    """Whether an AUC is clearly below the precision-weighted mean of its column's others."""
    peers = [each for each in column if each and each is not auc]
    if auc is None or not peers:
        return False
    precisions = [1 / _variance(each) for each in peers]
    shortfall = np.average([each.value for each in peers], weights=precisions) - auc.value
    chance = Z_95 * np.sqrt(_variance(auc) + 1 / sum(precisions))
    return bool(shortfall > max(chance, LEAST_SHORTFALL))


def _variance(auc: Estimate) -> float:
    # One side of the interval may be clipped, and both are when the order is perfect.
    return (max(auc.value - auc.low, auc.high - auc.value, 0.01) / Z_95) ** 2


def _divisions(cells: pd.Series, *, is_age: bool) -> Iterator[tuple[SubgroupCondition, ...]]:
    """The paper's age groups, the quartiles of other numbers, or the commonest categories."""
    column, is_number = str(cells.name), pd.api.types.is_numeric_dtype(cells)
    if is_age and (is_number or _mostly_numbers(cells)):
        yield from _ranges(column, [str(bound) for bound in AGE_BOUNDS])
    elif not is_number:
        sizes = cells.value_counts().drop("", errors="ignore")
        commonest = sorted(sizes.index, key=lambda name: (-sizes[name], name))[:MOST_CATEGORIES]
        yield from ((SubgroupCondition(column, "=", name),) for name in sorted(commonest))
    elif len(values := np.unique(cells.dropna())) <= MOST_VALUES:
        yield from ((SubgroupCondition(column, "=", _digits(value)),) for value in values)
    else:
        quartiles = np.nanquantile(cells, [0.25, 0.5, 0.75], method="higher")
        bounds = np.unique(np.maximum(quartiles, values[1]))
        yield from _ranges(column, [_digits(bound) for bound in bounds])
    yield (SubgroupCondition(column, "=", ""),)


def _mostly_numbers(cells: pd.Series) -> bool:
    return bool(
        pd.to_numeric(cells.cat.categories.to_series(), errors="coerce").notna().mean() > 0.5
    )


def _ranges(column: str, bounds: list[str]) -> Iterator[tuple[SubgroupCondition, ...]]:
    yield (SubgroupCondition(column, "<", bounds[0]),)
    for least, under in pairwise(bounds):
        yield SubgroupCondition(column, ">=", least), SubgroupCondition(column, "<", under)
    yield (SubgroupCondition(column, ">=", bounds[-1]),)


def _digits(number: float) -> str:
    return np.format_float_positional(number, trim="-")
