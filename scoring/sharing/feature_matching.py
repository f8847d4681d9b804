"""Which of a source's features this site has too, and whether the source is fit to use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohorts.features import Feature, Kind, category_key
from cohorts.tables.cells.names import Names
from scoring.risk.borrowed_model import SourceModel
from scoring.risk.directions import obeys
from scoring.risk.plain_model import BoostedModel, TrainingData
from scoring.sharing.bundle import Bundle, SharedFeature
from scoring.stats.auc import Estimate, beats_chance
from scoring.subgroups.standings import estimable_auc

LEAST_KNOWN = 0.1
MOSTLY_KNOWN = 0.9


@dataclass(frozen=True)
class FeatureMatch:
    """A source's feature, and its `local` name. If skipped, that is None and `note` says why."""

    name: str
    importance: float
    local: str | None
    note: str = ""


@dataclass(frozen=True)
class SourceFacts:
    """How a source fits this site. `set_aside` says why it is not used, and is blank if it is."""

    site: str
    checksum: str
    outcome: str
    rows: int
    events: int
    auc_at_source: Estimate | None
    auc_here: Estimate | None
    matches: tuple[FeatureMatch, ...]
    set_aside: str

    @property
    def skipped(self) -> list[FeatureMatch]:
        return [match for match in self.matches if match.local is None]

    def link(self, model: BoostedModel) -> SourceModel:
        return _link(model, self.matches)


def examine(bundle: Bundle, training_data: TrainingData) -> SourceFacts:
    """Match a source's features, and judge its model on the training rows alone."""
    matches = _matches(bundle, training_data)
    training = training_data.split.training
    margin = _link(bundle.model, matches).log_odds(training_data.table.values)[training]
    here = estimable_auc(training_data.table.outcome[training], margin)
    reasons = {
        "none of the features that its model uses matched": np.ptp(margin) == 0,
        "its model is no better than chance at its own site": not beats_chance(bundle.auc),
        "it does little better than chance here": _fails_here(here, bundle.auc),
    }
    return SourceFacts(
        site=bundle.site,
        checksum=bundle.source.checksum,
        outcome=bundle.outcome,
        rows=bundle.rows,
        events=bundle.events,
        auc_at_source=bundle.auc,
        auc_here=here,
        matches=matches,
        set_aside=next((reason for reason, holds in reasons.items() if holds), ""),
    )


def _fails_here(here: Estimate | None, there: Estimate | None) -> bool:
    """Whether its AUC here is nearer to chance than to its own site's, and not by luck."""
    return bool(here and there and here.value < (0.5 + there.value) / 2 and here.high < there.low)


def _link(model: BoostedModel, matches: Sequence[FeatureMatch]) -> SourceModel:
    return SourceModel(model, {match.name: match.local for match in matches if match.local})


def _matches(bundle: Bundle, training_data: TrainingData) -> tuple[FeatureMatch, ...]:
    ours = {feature.name: feature for feature in training_data.features}
    names = Names(ours)
    return tuple(
        _match(shared, ours.get(names.find(shared.definition.name) or ""), bundle, training_data)
        for shared in bundle.features
    )


def _match(
    shared: SharedFeature, ours: Feature | None, bundle: Bundle, training_data: TrainingData
) -> FeatureMatch:
    theirs = shared.definition

    def skipped(why: str) -> FeatureMatch:
        return FeatureMatch(theirs.name, shared.importance, None, why)

    if ours is None:
        protected = Names(training_data.withheld).find(theirs.name)
        return skipped("protected here" if protected else "not a feature here")
    if ours.kind != theirs.kind:
        return skipped(f"a {theirs.kind} there, but read as a {ours.kind} here")
    units = [category_key(each.wording.unit) for each in (theirs, ours)]
    if all(units) and units[0] != units[1]:
        return skipped(f"in {theirs.wording.unit} there, but in {ours.wording.unit} here")
    direction = training_data.table.layout.columns.directions.get(ours.name)
    if direction and not all(obeys(each.forest, theirs.name, direction) for each in bundle.models):
        return skipped("its model does not keep the direction that is declared here")
    known = _share_known(bundle, theirs, training_data, ours.name)
    if known < LEAST_KNOWN:
        return skipped("its categories are spelled differently here")
    note = f"{1 - known:.0%} of the values here are unknown there" if known < MOSTLY_KNOWN else ""
    return FeatureMatch(theirs.name, shared.importance, ours.name, note)


def _share_known(bundle: Bundle, theirs: Feature, training_data: TrainingData, ours: str) -> float:
    """Of this site's values that are not blank, those that the source has a category for."""
    if theirs.kind is Kind.NUMBER:
        return 1.0
    cells = training_data.table.values[ours].iloc[training_data.split.training].dropna()
    codes = bundle.model.forest.encoding.vocabularies[theirs.name].encode(cells)
    return float(np.isfinite(codes).mean()) if len(codes) else 1.0
