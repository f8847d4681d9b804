import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohorts.features import Feature, Kind, Wording
from rules.binning import bin_features
from rules.cuts import MAX_CUTS, ValueTally, mdlp_cuts, readable_cuts
from rules.items import Item
from rules.mdlp import mdlp_splits
from rules.mining import mine_items
from rules.sentences import describe


def binned(values, outcome, kind=Kind.NUMBER, **options):
    frame = pd.DataFrame({"x": values}, dtype=float if kind is Kind.NUMBER else "category")
    return bin_features([Feature("x", kind)], frame, np.asarray(outcome, bool), **options)


def bounds(binning):
    return [(item.above, item.up_to) for item in binning.items]


def with_rates(rates, rows=400):
    """Each value `rows` times, with exactly its rate."""
    outcome = [row < rate * rows for rate in rates.values() for row in range(rows)]
    return np.repeat(list(rates), rows), np.array(outcome)


def entropy(rows):
    shares = [sum(outcome == each for _, outcome in rows) / len(rows) for each in (False, True)]
    return -sum(share * math.log2(share) for share in shares if share)


def textbook_mdlp(rows):
    """Fayyad and Irani's recursion on (value, outcome) pairs. A cut is the last value below it."""

    def parts(cut):
        return [row for row in rows if row[0] <= cut], [row for row in rows if row[0] > cut]

    def left_over(cut):
        return sum(len(part) * entropy(part) for part in parts(cut)) / len(rows)

    def classes(part):
        return len({outcome for _, outcome in part})

    candidates = sorted({value for value, _ in rows})[:-1]
    if not candidates:
        return []
    cut = min(candidates, key=lambda cut: round(left_over(cut), 12))
    left, right = parts(cut)
    spent = classes(rows) * entropy(rows) - sum(classes(p) * entropy(p) for p in (left, right))
    cost = math.log2(len(rows) - 1) + math.log2(3 ** classes(rows) - 2) - spent
    if entropy(rows) - left_over(cut) <= cost / len(rows) + 1e-12:
        return []
    return [*textbook_mdlp(left), cut, *textbook_mdlp(right)]


@given(seed=st.integers(0, 10_000))
@settings(max_examples=40, derandomize=True, deadline=None)
def test_mdlp_matches_the_textbook_recursion(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 9, 300)
    outcome = rng.random(300) < rng.choice([0.02, 0.5, 0.98], 9)[values]
    tally = ValueTally.of(values.astype(float), outcome)
    cuts = [tally.values[split - 1] for split in mdlp_splits(tally.with_outcome, tally.matched)]
    assert cuts == textbook_mdlp(list(zip(values.tolist(), outcome.tolist(), strict=True)))


@pytest.mark.parametrize("paper", [True, False])
def test_shuffled_rows_with_tied_values_give_the_same_cuts(paper):
    values, outcome = with_rates({0: 0.05, 1: 0.05, 2: 0.3, 3: 0.3, 4: 0.7})
    order = np.random.default_rng(0).permutation(len(values))
    shuffled = binned(values[order], outcome[order], paper=paper)
    assert shuffled == binned(values, outcome, paper=paper)
    assert len(shuffled.items) == 3


def test_a_value_on_a_cut_is_mined_matched_and_worded_alike():
    values, outcome = with_rates({1.0: 0.1, 2.95: 0.1, 2.951: 0.9, 4.0: 0.9})
    binning = binned(values, outcome, paper=True)
    low, _ = binning.items
    mined = mine_items(
        binning.membership(pd.DataFrame({"x": values})), [0, 0], outcome, min_confidence=0.01
    )
    assert low.fits(pd.Series([2.95, 2.951])).tolist() == [True, False]
    assert mined.matched.tolist() == [800, 800]
    assert describe(low, Wording(), binning.scales["x"]) == "x is at most 2.95"


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ([3.0] * 200, "one value"),
        ([np.nan] * 200, "blank in every"),
        (np.random.default_rng(0).normal(size=200), "No cut point"),
    ],
)
def test_a_column_that_says_nothing_has_no_items_and_a_reason(values, why):
    binning = binned(values, np.arange(200) % 4 == 0, paper=True)
    assert not binning.items
    assert why in binning.unbinned["x"]


def test_where_mdlp_finds_no_cut_a_count_is_none_or_any():
    values = [0] * 150 + [1] * 30 + [2] * 20
    assert bounds(binned(values, np.arange(200) % 5 == 0)) == [(None, 0), (0, None)]


def test_ranges_open_away_from_the_safest_values():
    rising = binned(*with_rates({0: 0.05, 1: 0.3, 2: 0.7}))
    falling = binned(*with_rates({0: 0.7, 1: 0.3, 2: 0.05}))
    u_shaped = binned(*with_rates({0: 0.6, 1: 0.05, 2: 0.6}))
    assert bounds(rising) == [(None, 0), (0, None), (1, None)]
    assert bounds(falling) == [(None, 0), (None, 1), (1, None)]
    assert bounds(u_shaped) == [(None, 0), (0, 1), (1, None)]


def test_the_papers_ranges_do_not_overlap():
    binning = binned(*with_rates({0: 0.05, 1: 0.3, 2: 0.7}), paper=True)
    assert bounds(binning) == [(None, 0), (0, 1), (1, None)]


def test_a_steady_rise_gets_only_a_few_ranges():
    values, outcome = with_rates({value: value / 20 for value in range(21)}, rows=2_000)
    assert len(binned(values, outcome).items) == MAX_CUTS + 1


def test_clinical_cut_points_replace_the_mined_ones_unless_no_value_is_beyond_them():
    values, outcome = with_rates({1: 0.05, 2: 0.05, 3: 0.6, 4: 0.6})
    assert bounds(binned(values, outcome, cut_points={"x": [3, 99]})) == [(None, 3), (3, None)]
    assert bounds(binned(values, outcome, cut_points={"x": [99]})) == [(None, 2), (2, None)]


def test_a_two_valued_number_is_a_category():
    items = binned(*with_rates({0: 0.1, 1: 0.2})).items
    assert items == (Item("x", values=("0",)), Item("x", values=("1",)))


def test_a_blank_fits_no_item():
    numbers = binned(*with_rates({0: 0.05, 1: 0.3, 2: 0.7}))
    categories = binned(*with_rates({"a": 0.1, "b": 0.2}), kind=Kind.CATEGORY)
    assert not numbers.membership(pd.DataFrame({"x": [np.nan]})).any()
    assert not categories.membership(pd.DataFrame({"x": pd.Categorical([None], ["a"])})).any()


def test_a_risky_range_is_cut_again_where_its_rate_still_climbs():
    def cuts(with_outcome):
        tally = ValueTally(np.arange(3.0), np.array(with_outcome), np.array([4_000, 1_500, 500]))
        assert mdlp_cuts(tally) == [0]
        return readable_cuts(tally)

    assert cuts([200, 210, 105]) == [0, 1]
    assert cuts([200, 230, 85]) == [0]
