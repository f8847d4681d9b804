import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.subgroups.ratios import Ratios, most_trials, search_ratios

# Subgroups, smallest first: Navajo, self-paid, children. Rows with the outcome get 8, 4 and 2
# copies in them, and rows without it get 4, 4 and 2.
#   Navajo self-paid child outcome copies
BY_HAND = [
    (0, 0, 0, 0, 1),
    (0, 0, 0, 1, 1),
    (1, 0, 0, 1, 8),
    (1, 0, 0, 0, 4),
    (0, 1, 0, 1, 4),
    (0, 0, 1, 0, 2),
    (0, 0, 1, 1, 2),
    (0, 1, 1, 0, 4),
    (1, 0, 1, 1, 8),
    (1, 1, 0, 0, 4),
    (1, 1, 1, 1, 8),
]


def test_a_row_in_several_subgroups_takes_the_largest_ratio():
    *members, outcome, copies = np.array(BY_HAND).T
    ratios = Ratios(with_outcome=(8, 4, 2), without_outcome=(4, 4, 2))
    assert ratios.copies(np.array(members, bool), outcome == 1).tolist() == copies.tolist()


@settings(max_examples=50, derandomize=True)
@given(subgroups=st.integers(1, 8), by_outcome=st.booleans(), seed=st.integers(0, 999))
def test_every_trial_is_in_the_papers_order_and_the_best_wins(subgroups, by_outcome, seed):
    rng, tried = np.random.default_rng(seed), {}

    def auc_with(ratios):
        assert ratios not in tried
        return tried.setdefault(ratios, rng.random())

    best = search_ratios(auc_with, subgroups, by_outcome=by_outcome)

    assert tried[best] == max(tried.values())
    assert len(tried) <= most_trials(by_outcome=by_outcome)
    for ratios in tried:
        for own in (ratios.with_outcome, ratios.without_outcome):
            assert list(own) == sorted(own, reverse=True)
            assert min(own) > 1
        assert by_outcome or ratios.with_outcome == ratios.without_outcome


@pytest.mark.parametrize(
    ("peak", "by_outcome"), [(Ratios((16, 8), (16, 8)), False), (Ratios((16,), (8,)), True)]
)
def test_the_search_reaches_unequal_ratios(peak, by_outcome):
    def auc_with(ratios):
        here, there = (np.log2([*r.with_outcome, *r.without_outcome]) for r in (ratios, peak))
        return -np.abs(here - there).sum()

    assert search_ratios(auc_with, len(peak.with_outcome), by_outcome=by_outcome) == peak
