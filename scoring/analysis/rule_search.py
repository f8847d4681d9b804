"""The middle stages of an analysis: plan the search for rules, then mine them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from asthma_portal.errors import InputError
from asthma_portal.formats import Format
from asthma_portal.progress import Progress, silent, within
from cohorts.patient_table import PatientTable
from rules.binning import bin_features
from rules.items import Binning
from rules.mining import MinedRules, TooManyRules, merge, mine_items
from rules.rates import RatingRows, fit_shrinkage
from rules.rule_set import Grade
from rules.stored import StoredBinning
from rules.thresholds import PAPER, Thresholds, strong_thresholds, supporting_thresholds
from scoring.analysis.fit import Fit
from scoring.settings.analysis import Settings

RULE_BUDGET = 1_000_000
OUTCOME_ROWS_PER_TRIAL_SHARD = 1_000
MOST_TRIAL_SHARDS = 8

MinedByGrade = dict[Grade, MinedRules]
MINED = Format("mined rules", dict[Grade, int])


@dataclass(frozen=True)
class GradeSearch:
    """One grade's thresholds, and the shrinkage that a trial of them called for."""

    thresholds: Thresholds
    shrinkage: int


@dataclass(frozen=True)
class Plan:
    """What to mine: the items, and each grade's thresholds.

    `items` are the numbers of those that rules may hold. Without searches there are no rules.
    """

    binning: Binning
    items: tuple[int, ...]
    searches: dict[Grade, GradeSearch]


@dataclass(frozen=True)
class StoredPlan:
    """A plan as its file has it. A change here needs an `Upgrade`."""

    binning: StoredBinning
    items: tuple[int, ...]
    searches: dict[Grade, GradeSearch]


PLAN = Format("search plan", StoredPlan)


def plan_to_bytes(plan: Plan) -> bytes:
    return PLAN.to_json(StoredPlan(StoredBinning.of(plan.binning), plan.items, plan.searches))


def plan_from_bytes(data: bytes) -> Plan:
    stored = PLAN.from_json(data)
    return Plan(stored.binning.opened(), stored.items, stored.searches)


class MiningRows:
    """The training rows of a fit, or a sample of them, in terms of a plan's items."""

    def __init__(self, table: PatientTable, fit: Fit, plan: Plan, settings: Settings) -> None:
        rows = fit.training_rows(settings.sample_rows)
        membership = plan.binning.membership(table.values[list(plan.binning.items_of)].iloc[rows])
        membership[np.setdiff1d(np.arange(len(membership)), plan.items)] = False
        self.rows = RatingRows(membership, table.outcome[rows], fit.unseen_risk[rows])
        self.held_back = fit.fold[rows] == 0
        sizes = [len(items) for items in plan.binning.items_of.values()]
        self._groups = np.repeat(np.arange(len(sizes)), sizes)

    def mine(
        self, thresholds: Thresholds, rows: RatingRows | None = None, **options: Any
    ) -> MinedRules:
        rows = rows or self.rows
        return mine_items(
            rows.membership,
            self._groups,
            rows.outcome,
            max_items=thresholds.max_items,
            min_commonality=thresholds.min_commonality,
            min_count=thresholds.min_count,
            min_confidence=thresholds.min_confidence,
            **options,
        )


def plan_search(
    table: PatientTable, fit: Fit, settings: Settings, progress: Progress = silent
) -> tuple[Plan, MiningRows]:
    """Choose the items and each grade's thresholds. The later stages reuse the rows returned."""
    progress("Choosing value ranges", 0)
    binning = _binning(table, fit, settings)
    plan = Plan(binning, _minable(binning, settings), {})
    mining_rows = MiningRows(table, fit, plan, settings)
    if fit.facts.no_rules:
        return plan, mining_rows
    rows = mining_rows.rows
    if not rows.outcome.any():
        raise InputError("No row of the sample has the outcome. Take a larger sample.")
    strong = PAPER if settings.paper else strong_thresholds(rows.outcome, rows.risk)
    wanted = {Grade.STRONG: strong.overridden(settings.thresholds)}
    if not settings.paper:
        wanted[Grade.SUPPORTING] = supporting_thresholds(rows.outcome)
    mined_on, held_back = rows[~mining_rows.held_back], rows[mining_rows.held_back]
    searches = {}
    for number, (grade, thresholds) in enumerate(wanted.items()):
        step = within(
            progress, number / len(wanted), (number + 1) / len(wanted), "Trying thresholds"
        )
        thresholds, trial = _within_budget(mining_rows, mined_on, thresholds, step)
        searches[grade] = GradeSearch(thresholds, fit_shrinkage(trial, mined_on, held_back))
    return replace(plan, searches=searches), mining_rows


def mine_rules(
    mining_rows: MiningRows,
    plan: Plan,
    progress: Progress = silent,
    shard: tuple[int, int] = (0, 1),
) -> MinedByGrade:
    """Mine each grade. Shard i of n finds its own part, and `merge_shards` joins the parts."""
    parts = len(plan.searches)
    return {
        grade: mining_rows.mine(
            search.thresholds,
            shard=shard,
            progress=within(progress, part / parts, (part + 1) / parts, f"Mining {grade} rules"),
        )
        for part, (grade, search) in enumerate(plan.searches.items())
    }


def merge_shards(shards: Sequence[MinedByGrade]) -> MinedByGrade:
    return {grade: merge([shard[grade] for shard in shards]) for grade in shards[0]}


def mined_to_bytes(mined: MinedByGrade) -> bytes:
    """Encode one grade's rules after the other's. A grade with shorter rules has blanks."""
    tables = [rules.to_arrow() for rules in mined.values()] or [pa.table({})]
    counts = {grade: len(rules) for grade, rules in mined.items()}
    return MINED.to_parquet(counts, pa.concat_tables(tables, promote_options="permissive"))


def mined_from_bytes(data: bytes) -> MinedByGrade:
    counts, table = MINED.from_parquet(data)
    mined = {}
    for grade, count in counts.items():
        own, table = table.slice(0, count), table.slice(count)
        filled = [name for name in own.column_names if not own[name].null_count]
        mined[grade] = MinedRules.from_arrow(own.select(filled))
    return mined


def _binning(table: PatientTable, fit: Fit, settings: Settings) -> Binning:
    named = {feature.name: feature for feature in table.layout.features}
    return bin_features(
        [named[name] for name in fit.facts.top_features],
        table.values[list(fit.facts.top_features)].iloc[fit.training],
        table.outcome[fit.training],
        paper=settings.paper,
        cut_points=settings.knowledge.cut_points if settings.knowledge else None,
        bounds=table.bounds,
    )


def _minable(binning: Binning, settings: Settings) -> tuple[int, ...]:
    if not settings.allowed_only:
        return tuple(range(len(binning.items)))
    return tuple(np.flatnonzero(settings.marks_in_effect(binning).allowed).tolist())


def _within_budget(
    mining_rows: MiningRows, rows: RatingRows, thresholds: Thresholds, progress: Progress
) -> tuple[Thresholds, MinedRules]:
    """Narrow the thresholds until a trial search fits RULE_BUDGET; a large table tries a shard."""
    shards = min(1 + int(rows.outcome.sum()) // OUTCOME_ROWS_PER_TRIAL_SHARD, MOST_TRIAL_SHARDS)
    trial = partial(mining_rows.mine, rows=rows, shard=(shards // 2, shards), progress=progress)
    while narrower := thresholds.narrowed(RULE_BUDGET):
        try:
            return thresholds, trial(thresholds, max_rules=RULE_BUDGET // shards)
        except TooManyRules:
            thresholds = narrower
    return thresholds, trial(thresholds)
