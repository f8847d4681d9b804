import math

import pytest

from asthma_portal.errors import InputError
from rules.items import Item
from rules.knowledge import Block, Intervention, Knowledge, Mark
from rules.knowledge.limits import check_cut_points, check_size

ITEM = Item("age", above=64)


@pytest.mark.parametrize(
    ("part", "entry", "most", "message"),
    [
        ("interventions", Intervention("Call"), 1_000, "at most 1,000 interventions"),
        ("blocked", Block((ITEM,), "Vague"), 1_000, "At most 1,000 rules"),
        ("marks", Mark(ITEM), 10_000, "at most 10,000 ranges"),
    ],
)
def test_knowledge_is_refused_one_entry_past_its_limit(part, entry, most, message):
    check_size(Knowledge(**{part: (entry,) * most}))
    with pytest.raises(InputError, match=message):
        check_size(Knowledge(**{part: (entry,) * (most + 1)}))


@pytest.mark.parametrize(
    ("cuts", "message"), [(range(13), "at most 12 cut points"), ([1, math.inf], "a finite number")]
)
def test_unusable_cut_points_are_refused(cuts, message):
    with pytest.raises(InputError, match=message):
        check_cut_points(cuts)
