import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.mining import merge, mine_items
from tests.rules.mining.exhaustive import as_dict, enumerated
from tests.rules.mining.tables import random_items

ANYTHING = {"min_commonality": 0, "min_count": 1, "min_confidence": 0}

tables = st.builds(
    random_items,
    seed=st.integers(0, 10**6),
    rows=st.sampled_from([0, 1, 7, 63, 64, 65, 128, 300, 2500]),
    items=st.integers(0, 14),
    groups=st.sampled_from([None, 1, 4, 9]),
    base_rate=st.sampled_from([0, 0.1, 0.3, 0.7, 1]),
)
thresholds = st.fixed_dictionaries(
    {
        "max_items": st.integers(1, 7),
        "min_commonality": st.sampled_from([0, 0.01, 0.1, 0.28, 1]),
        "min_count": st.integers(0, 4),
        "min_confidence": st.sampled_from([0, 0.05, 0.25, 0.5, 0.8, 1]),
    }
)


@given(table=tables, asked=thresholds)
@settings(max_examples=300, deadline=None, derandomize=True)
def test_miner_matches_exhaustive_search(table, asked):
    assert as_dict(mine_items(*table, **asked)) == enumerated(*table, **asked)


@pytest.mark.parametrize(
    ("rows", "items", "max_items", "base_rate", "confidence"),
    [
        pytest.param(30_000, 22, 5, 0.05, 0.04, id="others copied in many rounds"),
        pytest.param(9_000, 12, 9, 0.1, 0.1, id="long rules"),
        pytest.param(400, 120, 3, 0.3, 0.5, id="several batches of tiles"),
        pytest.param(300, 700, 2, 0.3, 0.5, id="many items"),
    ],
)
def test_large_searches_match_exhaustive_search(rows, items, max_items, base_rate, confidence):
    table = random_items(1, rows, items, base_rate=base_rate, densities=(0.25, 0.5, 0.7, 0.9))
    asked = ANYTHING | {"max_items": max_items, "min_count": 3, "min_confidence": confidence}
    expected = enumerated(*table, **asked)
    assert 0 < len(expected) < len(mine_items(*table, **asked | {"min_confidence": 0}))
    assert max(map(len, expected)) == max_items
    assert as_dict(mine_items(*table, **asked)) == expected


@pytest.mark.parametrize("direction", [1, -1])
def test_rows_sorted_by_their_items_give_the_same_rules(direction):
    membership, groups, outcome = random_items(2, 20_000, 16, base_rate=0.1)
    order = np.lexsort(membership)[::direction]
    found = mine_items(membership, groups, outcome, min_confidence=0.1)
    reordered = mine_items(membership[:, order], groups, outcome[order], min_confidence=0.1)
    assert len(found) > 100
    assert reordered.to_arrow() == found.to_arrow()


def test_items_that_every_row_fits_make_every_subset_a_rule():
    found = mine_items(np.ones((12, 192), bool), range(12), np.arange(192) < 128, max_items=1000)
    assert len(found) == 2**12 - 1
    assert set(as_dict(found).values()) == {(128, 192)}


def test_rules_are_in_dictionary_order():
    rules = list(as_dict(mine_items(*random_items(3, 500, 20, groups=8), **ANYTHING)))
    assert len(rules) > 100
    assert rules == sorted(tuple(sorted(items)) for items in rules)


@pytest.mark.parametrize("shards", [2, 3, 50])
def test_shards_merge_to_the_identical_result(shards):
    table = random_items(4, 2000, 30, groups=12)
    parts = [mine_items(*table, shard=(shard, shards)) for shard in range(shards)]
    whole = mine_items(*table)
    assert all(len(part) < len(whole) for part in parts)
    assert merge(parts[::-1]).to_arrow() == whole.to_arrow()


def test_shards_get_like_shares_of_the_rules():
    table = random_items(5, 500, 150, densities=(0.4, 0.6, 0.9))
    sizes = [len(mine_items(*table, max_items=3, shard=(i, 4), **ANYTHING)) for i in range(4)]
    assert max(sizes) < 1.1 * min(sizes)
