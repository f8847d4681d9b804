"""From a feature's training values to its items."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray
from cohorts.bounds import Bound
from cohorts.features import Feature, Kind
from rules.cuts import ValueTally, mdlp_cuts, readable_cuts
from rules.items import Binning, Counts, Item

MIN_OUTCOME_ROWS = 5
MAX_CATEGORIES = 20


class NoItems(Exception):
    """A feature yields no items. The message says why, in words for the clinician."""


def bin_features(
    features: Sequence[Feature],
    values: pd.DataFrame,
    outcome: BoolArray,
    *,
    paper: bool = False,
    cut_points: Mapping[str, Sequence[float]] | None = None,
    bounds: pd.DataFrame | None = None,
) -> Binning:
    """Make the items of these features. `paper` gives MDLP's own ranges and nothing else.

    No cut lies beyond one of the table's `bounds`, as nobody knows on which side `>60` is of 70.
    """
    items: list[Item] = []
    scales, unbinned = {}, {}
    for feature in features:
        column = values[feature.name]
        try:
            if feature.kind is Kind.CATEGORY:
                items += _category_items(feature.name, column, outcome, paper=paper)
                continue
            tally = ValueTally.of(column.to_numpy(float), outcome)
            _require_variety(len(tally.values))
            scales[feature.name] = tally.scale
            given = (cut_points or {}).get(feature.name, ())
            items += _number_items(feature.name, tally, given, _bounds_of(feature, bounds), paper)
        except NoItems as reason:
            unbinned[feature.name] = str(reason)
    counts = (_counts(item.fits(values[item.feature]), outcome) for item in items)
    base = Counts(int(outcome.sum()), len(outcome))
    return Binning(tuple(features), tuple(items), tuple(counts), base, scales, unbinned)


def _bounds_of(feature: Feature, bounds: pd.DataFrame | None) -> list[Bound]:
    if bounds is None or feature.name not in bounds:
        return []
    return [bound for text in bounds[feature.name].cat.categories if (bound := Bound.of(text))]


def _counts(fits: BoolArray, outcome: BoolArray) -> Counts:
    return Counts(int(np.count_nonzero(fits & outcome)), int(np.count_nonzero(fits)))


def _require_variety(distinct_values: int) -> None:
    if distinct_values == 0:
        raise NoItems("It is blank in every training row.")
    if distinct_values == 1:
        raise NoItems("It has one value in all training rows where it is not blank.")


def _category_items(name: str, column: pd.Series, outcome: BoolArray, *, paper: bool) -> list[Item]:
    counts = pd.Series(outcome).groupby(column.array, observed=True).agg(["sum", "size"])
    _require_variety(len(counts))
    counts = counts.set_axis(counts.index.astype(str)).sort_index()
    if len(counts) > MAX_CATEGORIES:
        counts = counts[counts["sum"] >= MIN_OUTCOME_ROWS]
    if not paper:
        excess = (counts["sum"] - counts["size"] * outcome.mean()) / np.sqrt(counts["size"])
        counts = counts.loc[excess.nlargest(MAX_CATEGORIES).index].sort_index()
    if counts.empty:
        raise NoItems(f"None of its categories has {MIN_OUTCOME_ROWS} rows with the outcome.")
    return [Item(name, values=(category,)) for category in counts.index]


def _number_items(
    name: str, tally: ValueTally, given: Sequence[float], bounds: list[Bound], paper: bool
) -> list[Item]:
    if len(tally.values) == 2 and not bounds:
        spelled = (np.format_float_positional(value, trim="-") for value in tally.values)
        return [Item(name, values=(value,)) for value in spelled]
    cuts = tally.inside(list(given)) or (mdlp_cuts(tally) if paper else readable_cuts(tally))
    if not (cuts := tally.short_of(bounds, cuts)):
        raise NoItems("No cut point separates higher from lower outcome rates.")
    ranges = list(zip([None, *cuts], [*cuts, None], strict=True))
    if paper:
        return [Item(name, above, up_to) for above, up_to in ranges]
    safest = _safest_range(tally, cuts)
    return [
        Item(name, above if place >= safest else None, up_to if place <= safest else None)
        for place, (above, up_to) in enumerate(ranges)
    ]


def _safest_range(tally: ValueTally, cuts: list[float]) -> int:
    """The range with the lowest rate. The others open away from it: "3 or more", not "3 to 4".

    An end range is taken unless a middle one is clearly lower, so that noise makes no U shape.
    """
    with_outcome, matched = tally.between(cuts)
    rate = with_outcome / matched
    overall = with_outcome.sum() / matched.sum()
    variance = overall * (1 - overall) / matched
    end = 0 if rate[0] <= rate[-1] else len(cuts)
    lowest = int(np.argmin(rate))
    clearly_lower = rate[end] - rate[lowest] > 3 * np.sqrt(variance[end] + variance[lowest])
    return lowest if clearly_lower else end
