from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from rules.mining import MinedRules, mine, mine_items
from tests.rules.mining.exhaustive import as_dict, pruned
from tests.rules.mining.tables import by_traits, random_items, table_of


def test_a_superset_exactly_tau_better_is_dropped():
    found = mine(*table_of(("a b", 13, 20), ("a", 7, 20), ("b", 0, 50)))
    assert by_traits(found) == {"a": (20, 40), "a b": (13, 20)}
    assert set(by_traits(found.prune(0.15))) == {"a"}
    assert set(by_traits(found.prune(0.149))) == {"a", "a b"}


def test_a_dropped_subset_still_drops_its_supersets():
    found = mine(*table_of(("a b c", 37, 50), ("a b", 25, 50), ("a", 38, 100), ("b c", 0, 500)))
    confidence = {traits: Fraction(*counts) for traits, counts in by_traits(found).items()}
    assert [float(confidence[traits]) for traits in ("a", "a b", "a b c")] == [0.50, 0.62, 0.74]
    assert set(by_traits(found.prune(0.15))) == {"a", "a c"}


@pytest.mark.parametrize("seed", range(20))
def test_pruning_matches_comparing_every_pair(seed):
    found = mine_items(*random_items(seed, 150, 10), max_items=2 + seed % 5, min_confidence=0.4)
    taus = (0, 0.02, 0.15, 1)
    expected = [pruned(as_dict(found), tau) for tau in taus]
    assert [as_dict(found.prune(tau)) for tau in taus] == expected
    assert found.count_by_tau(taus) == [len(rules) for rules in expected]


def test_improvement_is_right_among_a_million_rules():
    table = random_items(1, 2000, 85, densities=(0.5, 0.7, 0.9))
    found = mine_items(*table, max_items=4, min_confidence=0.35)
    assert len(found) > 1_000_000
    short = found[found.members[:, -1] < 0]
    confidence = dict(zip(as_dict(short), short.confidence, strict=True))
    for rule in found[::499].to_frame().itertuples():
        subsets = (s for size in range(len(rule.items)) for s in combinations(rule.items, size))
        best = max(confidence.get(subset, -np.inf) for subset in subsets)
        assert rule.improvement == pytest.approx(rule.confidence - best)


def test_rules_come_back_from_arrow_whole():
    found = mine_items(*random_items(2, 300, 10))
    assert len(found) > 10
    assert MinedRules.from_arrow(found.to_arrow()).to_frame().equals(found.to_frame())
