import numpy as np
import pandas as pd
import pytest

from asthma_portal.errors import InputError
from rules.mining import merge, mine, mine_items
from tests.rules.mining.exhaustive import as_dict
from tests.rules.mining.tables import by_traits, table_of

SMOKERS = table_of(("smoker ed_visit", 1, 2), ("smoker", 1, 1))


def test_confidence_counts_only_patients_who_fit():
    expected = {"smoker": (2, 3), "ed_visit": (1, 2), "smoker ed_visit": (1, 2)}
    assert by_traits(mine(*SMOKERS)) == expected


def test_7_of_25_meets_a_commonality_of_028():
    table = table_of(("seven", 7, 7), ("six", 6, 6), ("", 12, 12))
    assert by_traits(mine(*table, min_commonality=0.28)) == {"seven": (7, 7)}


def test_4_of_5_meets_a_confidence_of_08():
    table = table_of(("a b", 4, 5), ("b", 0, 1))
    assert by_traits(mine(*table, min_confidence=0.8)) == {"a": (4, 5), "a b": (4, 5)}


def test_a_computed_confidence_does_not_overflow():
    table = table_of(("a b", 16_586, 100_000), ("c d", 16_585, 100_000))
    assert set(by_traits(mine(*table, min_confidence=0.16585177223154363))) == {"a", "b", "a b"}


def test_no_frequent_item_gives_an_empty_result():
    found = mine(*SMOKERS, min_count=3)
    assert len(found) == len(found.prune(0.15)) == len(merge([found, found])) == 0
    assert list(found.to_frame())[:3] == ["items", "with_outcome", "matched"]


@pytest.mark.parametrize("frame", [pd.DataFrame(index=range(3)), pd.DataFrame({"a": []})])
def test_a_frame_without_columns_or_rows_has_no_rules(frame):
    assert len(mine(frame, np.ones(len(frame), bool))) == 0


def test_items_are_columns_and_categories_and_blanks_fit_none():
    frame = pd.DataFrame({"payer": ["self", "public", None], "visits": [2, 2, 0]}, index=[9, 4, 7])
    assert as_dict(mine(frame, [1, 0, 1], min_confidence=1)) == {
        (("payer", "self"),): (1, 1),
        (("payer", "self"), ("visits", 2)): (1, 1),
        (("visits", 0),): (1, 1),
    }


def test_rare_categories_are_not_items():
    frame = pd.DataFrame({"id": range(50_000), "kind": "all"})
    assert mine(frame, np.ones(50_000, bool)).labels == [("kind", "all")]


@pytest.mark.parametrize(
    "mistake",
    [
        {"max_items": 0},
        {"max_items": 2.5},
        {"min_count": -1},
        {"min_commonality": 2},
        {"min_confidence": 50},
        {"min_confidence": float("nan")},
        {"max_rules": -1},
        {"memory_budget": 0},
        {"shard": (2, 2)},
    ],
    ids=str,
)
def test_a_bad_option_is_named(mistake):
    with pytest.raises(InputError, match=next(iter(mistake))):
        mine(*SMOKERS, **mistake)


@pytest.mark.parametrize(
    "outcome",
    [[True], [1, 0, 2], [1, 0, np.nan], ["yes", "no", "no"], pd.array([True, False, None])],
    ids=["short", "number", "blank", "text", "NA"],
)
def test_an_outcome_that_is_not_a_flag_per_row_is_refused(outcome):
    with pytest.raises(InputError, match="outcome must"):
        mine(SMOKERS[0], outcome)


def test_two_columns_with_one_name_are_refused():
    with pytest.raises(InputError, match="Two columns are named 'a'"):
        mine(pd.DataFrame([[1, 2]], columns=["a", "a"]), [True])


def test_each_item_needs_a_group():
    with pytest.raises(InputError, match="a group for each item"):
        mine_items(np.ones((3, 2), bool), [0, 1], [True, False])
