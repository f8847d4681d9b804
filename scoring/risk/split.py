"""Which rows test the model, and the folds of those that train it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.errors import InputError
from cohorts.patient_table import Layout, PatientTable, Period, widened
from scoring.risk.encoding import in_batches
from scoring.settings.analysis import ModelSettings

TEST = -1
UNUSED = -2
TEST_SHARE = 0.2
SMALLEST_TEST_SHARE = 0.02
MANY_EVENTS = 2_000
MIN_LABELLED_ROWS = 20
FIXED_CHANGES = 0.1
LEAST_EXPECTED_CHANGES = 10
FIXED_OUTCOME = (
    "A patient's outcome is the same in every period, or nearly so. A model could score well on a "
    "later period just by recognizing the patients, so the rows were split by patient instead. "
    "Check that each row's outcome is of the time after that row."
)


@dataclass(frozen=True, eq=False)
class Split:
    """The rows' division into test rows and training folds.

    `fold` has an entry per row: its fold from 0, TEST, or UNUSED. `shuffled` lists the labelled
    rows in a random order that the file's own order does not affect.
    """

    fold: IntArray
    shuffled: IntArray
    description: str
    notice: str = ""

    @property
    def folds(self) -> int:
        return int(self.fold.max()) + 1

    @cached_property
    def training(self) -> IntArray:
        return self.shuffled[self.fold[self.shuffled] >= 0]

    @cached_property
    def test(self) -> IntArray:
        return np.flatnonzero(self.fold == TEST)


def split_rows(table: PatientTable, settings: ModelSettings) -> Split:
    """Test on the last labelled period or, where that would be no fair test, by patient."""
    require_outcomes(int(table.labelled.sum()), int(table.outcome.sum()), table.layout)
    key, ids = f"{settings.seed:016}", table.keys["id"]
    parts = (ids.iloc[rows].to_numpy(object) for rows in in_batches(np.arange(len(ids))))
    patient = np.concatenate([pd.util.hash_array(p, hash_key=key, categorize=False) for p in parts])
    by_period = _by_period(table, settings)
    fixed = by_period is not None and _outcome_is_fixed(table, patient)
    test, training, description = (
        _by_patient(table, patient) if fixed or not by_period else by_period
    )
    fold = np.where(test, TEST, UNUSED).astype(np.int8)
    fold[training] = _folds(patient[training], table.outcome[training])
    return Split(fold, _shuffled(table, patient), description, FIXED_OUTCOME if fixed else "")


def require_outcomes(labelled: int, events: int, layout: Layout) -> None:
    """Refuses a table whose counts of known and of poor outcomes leave nothing to learn."""
    name = layout.columns.outcome
    if labelled < MIN_LABELLED_ROWS:
        raise InputError(
            f"Only {labelled} rows have a known outcome{f' in “{name}”' if name else ''}. "
            f"An analysis needs at least {MIN_LABELLED_ROWS}."
        )
    if events in (0, labelled):
        raise InputError(
            f"“{name}” has one outcome value only: {'every' if events else 'no'} row has a poor "
            "outcome, so there is nothing to learn."
        )


def _by_period(
    table: PatientTable, settings: ModelSettings
) -> tuple[BoolArray, BoolArray, str] | None:
    periods, labelled = table.layout.periods, table.labelled
    if not periods:
        return None
    last = first = int(table.period[labelled].max())
    if np.mean(table.period[labelled] == last) < SMALLEST_TEST_SHARE:
        first = int(np.quantile(table.period[labelled], 1 - TEST_SHARE, method="higher"))
    settled = [_settled(period, periods[first], settings.outcome_months) for period in periods]
    training = labelled & (table.period < first) & np.array(settled)[table.period]
    if len(np.unique(table.outcome[training])) < 2:
        return None
    span = " to ".join(dict.fromkeys([periods[first].label, periods[last].label]))
    description = f"The test rows are those of {span}; earlier rows trained the model."
    if unused := int((labelled & (table.period < first) & ~training).sum()):
        description += f" {unused:,} rows whose outcome window reaches into {span} did neither."
    return labelled & (table.period >= first), training, description


def _outcome_is_fixed(table: PatientTable, patient: IntArray) -> bool:
    """Whether it changes between a patient's periods far less often than between strangers."""
    rows = np.flatnonzero(table.labelled)
    rows = rows[np.lexsort((table.period[rows], patient[rows]))]
    outcome, same = table.outcome[rows], patient[rows][1:] == patient[rows][:-1]
    before, after = outcome[:-1][same], outcome[1:][same]
    by_chance = (before.sum() * (~after).sum() + after.sum() * (~before).sum()) / max(1, same.sum())
    changes = (before != after).sum()
    return bool(by_chance >= LEAST_EXPECTED_CHANGES and changes <= FIXED_CHANGES * by_chance)


def _settled(period: Period, tested: Period, months: int) -> bool:
    """Whether a period's outcome window has ended by the test rows' index date."""
    if period.end is None or tested.end is None:
        return True
    return pd.Timestamp(period.end) + pd.DateOffset(months=months) <= pd.Timestamp(tested.end)


def _by_patient(table: PatientTable, patient: IntArray) -> tuple[BoolArray, BoolArray, str]:
    patients = np.unique(patient[table.labelled])
    if len(patients) < 10:
        raise InputError(
            f"“{table.layout.columns.id}” names only {len(patients)} patients with a known "
            "outcome. An analysis needs at least 10; is it the right ID column?"
        )
    test = table.labelled & (patient < patients[round(TEST_SHARE * len(patients))])
    description = f"The test rows are those of a random {TEST_SHARE:.0%} of the patients."
    return test, table.labelled & ~test, description


def _folds(patient: IntArray, outcome: BoolArray) -> IntArray:
    """Deal patients out to folds in turn, those with the outcome first, so that folds are even."""
    patients, row_patient = np.unique(patient, return_inverse=True)
    events = np.bincount(row_patient, outcome)
    turn = np.empty(len(patients), int)
    turn[np.argsort(-events, kind="stable")] = np.arange(len(patients))
    return turn[row_patient] % (3 if outcome.sum() >= MANY_EVENTS else 5)


def _shuffled(table: PatientTable, patient: IntArray) -> IntArray:
    if table.layout.periods:
        within_patient = table.period
    else:
        values = table.values[sorted({*table.values.columns} - {*table.layout.columns.protected})]
        values = values.assign(**{" outcome": table.outcome})
        parts = (widened(values.iloc[rows]) for rows in in_batches(np.arange(len(table))))
        within_patient = np.concatenate([pd.util.hash_pandas_object(p, index=False) for p in parts])
    key = pd.util.hash_array(patient + within_patient.astype(np.uint64))
    order = np.argsort(key, kind="stable")
    return order[table.labelled[order]]
