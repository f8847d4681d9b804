import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.explainer import Explainer
from rules.items import Item
from rules.knowledge import Block, Knowledge, resolve
from rules.matching import Matches
from rules.mining import mine_items
from rules.rule_set import RuleSet
from tests.rules.knowledge.binnings import binning_of, marked
from tests.rules.mining.tables import random_items

ITEMS = tuple(Item(f"feature_{number // 2}", values=(str(number % 2),)) for number in range(10))
GROUPS = np.arange(len(ITEMS)) // 2
marks = st.lists(st.sampled_from([True, True, True, False, None]), min_size=10, max_size=10)


def mined(seed, numbers, confidence=0.0, tau=0.0):
    """The pruned rules over these items alone, numbered as in ITEMS."""
    membership, _, outcome = random_items(seed, 300, len(ITEMS), densities=(0.4, 0.6, 0.8))
    numbers = np.array(numbers, int)
    options = {"max_items": 4, "min_count": 2, "min_confidence": confidence}
    found = mine_items(membership[numbers], GROUPS[numbers], outcome, **options).prune(tau)
    members, flags = np.append(numbers, -1)[found.members], np.ones(len(found), bool)
    counts = found.confidence, found.with_outcome, found.matched
    return RuleSet(binning_of(*ITEMS), members, flags, *counts).best_first()


def explainer_of(rule_set, knowledge):
    return Explainer(rule_set, resolve(knowledge, rule_set.binning))


@given(st.integers(0, 10_000), marks, st.sampled_from([0, 0.3, 0.5]), st.sampled_from([0, 0.05]))
@settings(max_examples=150, deadline=None, derandomize=True)
def test_filtering_by_marks_equals_mining_the_allowed_items(seed, marks, confidence, tau):
    everything = mined(seed, range(len(ITEMS)), confidence, tau)
    left = explainer_of(everything, marked(dict(zip(ITEMS, marks, strict=True)))).allowed
    directly = mined(seed, [number for number, mark in enumerate(marks) if mark], confidence, tau)
    assert {everything[rule] for rule in left} == {directly[r] for r in range(len(directly))}


def test_a_block_takes_out_one_rule_and_not_those_that_contain_it():
    rule_set, allowed = mined(1, range(len(ITEMS))), marked(dict.fromkeys(ITEMS, True))
    shortest = rule_set.find(ITEMS[:1])
    assert len(rule_set.with_item[0]) > 1
    blocked = allowed | Knowledge(blocked=(Block(ITEMS[:1], "Too vague."),))
    assert set(explainer_of(rule_set, blocked).allowed) == set(range(len(rule_set))) - {shortest}


@given(st.integers(0, 10_000), marks)
@settings(max_examples=30, deadline=None, derandomize=True)
def test_the_recount_equals_checking_every_rule_on_every_patient(seed, marks):
    rule_set, rng = mined(seed, range(len(ITEMS))), np.random.default_rng(seed)
    columns = {name: rng.choice(["0", "1"], 20) for name in rule_set.binning.items_of}
    values, risk = pd.DataFrame(columns).astype("category"), rng.random(20)
    decided = dict(zip(ITEMS, marks, strict=True))
    explained = {
        row
        for row in range(20)
        for rule in map(rule_set.__getitem__, range(len(rule_set)))
        if all(decided[item] and columns[item.feature][row] in item.values for item in rule.items)
        and rule.expected_rate >= 0.1 + (risk[row] - 0.1) / 2
    }
    matches = Matches(rule_set, values, risk, drivers=None)
    coverage = explainer_of(rule_set, marked(decided)).coverage(matches)
    assert set(coverage.explained) == explained
