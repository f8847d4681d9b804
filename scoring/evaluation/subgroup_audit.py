"""How the model and the rules serve each subgroup. Subgroups may overlap."""

from dataclasses import dataclass

import numpy as np

from asthma_portal.arrays import BoolArray
from cohorts.features import Wording
from cohorts.patient_table import PatientTable
from scoring.analysis.fit import Fit
from scoring.stats.auc import Estimate
from scoring.stats.shares import Share
from scoring.subgroups.standings import (
    LEAST_EVENTS,
    Standing,
    estimable_auc,
    proposed,
    standing_of,
    standings,
)
from scoring.worklist.ranking import Ranking

LEAST_ROWS = 20


@dataclass(frozen=True)
class Measures:
    """A group's figures on the test rows, at everyone's cutoff. None is not estimable.

    `calibration` is the outcomes observed over those that the risks expect. `explained` is of the
    flagged.
    """

    rows: int
    events: int
    auc: Estimate | None
    sensitivity: Share | None
    ppv: Share | None
    calibration: Estimate | None
    flagged: Share | None
    explained: Share | None


@dataclass(frozen=True)
class AuditedSubgroup:
    name: str
    validation: Standing
    proposed: bool
    test: Measures


@dataclass(frozen=True)
class Audit:
    everyone: Measures
    subgroups: tuple[AuditedSubgroup, ...]


def audit(
    table: PatientTable, fit: Fit, test: Ranking, explained: BoolArray, wording: dict[str, Wording]
) -> Audit:
    """Measure the subgroups of the table's subgroup and age columns, then any other targets."""
    rows = fit.training_rows(None)
    training = np.empty_like(rows)
    training[fit.turn[rows]] = rows
    listed = standings(table, training, fit.unseen_risk)
    weakest, known = proposed(listed), {each.subgroup for each in listed}
    targets = fit.facts.second_model.targets if fit.facts.second_model else ()
    listed += [
        standing_of(target.subgroup, table, training, fit.unseen_risk)
        for target in targets
        if target.subgroup not in known
    ]
    subgroups = (
        AuditedSubgroup(
            name=each.subgroup.in_words(wording),
            validation=each,
            proposed=each.subgroup in weakest,
            test=measures(test, explained, each.subgroup.members(test.table)),
        )
        for each in listed
    )
    return Audit(measures(test, explained, np.ones(len(test), bool)), tuple(subgroups))


def measures(test: Ranking, explained: BoolArray, members: BoolArray) -> Measures:
    outcome, risk = test.table.outcome[members], test.risk[members]
    flagged = np.flatnonzero(members) < test.flagged
    return Measures(
        rows=len(outcome),
        events=int(outcome.sum()),
        auc=estimable_auc(outcome, risk),
        sensitivity=_share(flagged[outcome], LEAST_EVENTS),
        ppv=_share(outcome[flagged], LEAST_EVENTS),
        calibration=_observed_over_expected(outcome, float(risk.sum())),
        flagged=_share(flagged, LEAST_ROWS),
        explained=_share(explained[members][flagged], LEAST_EVENTS),
    )


def _share(values: BoolArray, least: int) -> Share | None:
    return Share.among(values) if len(values) >= least else None


def _observed_over_expected(outcome: BoolArray, expected: float) -> Estimate | None:
    observed = Share.among(outcome).interval
    if observed is None or max(expected, outcome.sum()) < LEAST_EVENTS or not expected:
        return None
    return Estimate(*(rate * len(outcome) / expected for rate in vars(observed).values()))
