import numpy as np
import pytest

from rules.mining import mine_items
from rules.rates import SHRINKAGES, RatingRows, fit_shrinkage, rate_rules
from tests.rules.mining.tables import random_items


def rules_of(rows, **options):
    groups = np.arange(len(rows.membership))
    return mine_items(rows.membership, groups, rows.outcome, max_items=3, **options)


@pytest.mark.parametrize(("seed", "count"), [(0, 50), (1, 700), (2, 40_000)])
def test_mean_risks_match_a_plain_average(seed, count):
    membership, _, outcome = random_items(seed, count, 8)
    rows = RatingRows(membership, outcome, np.random.default_rng(seed).beta(1, 4, count))
    members = rules_of(rows, min_confidence=0.01).members
    fits = [membership[items[items >= 0]].all(axis=0) for items in members]
    matched, mean_risk = rows.totals(members)
    assert matched.tolist() == [each.sum() for each in fits]
    assert mean_risk == pytest.approx([rows.risk[each].mean() for each in fits], abs=0.01)


def test_a_rate_moves_from_the_mean_risk_toward_the_confidence():
    rows = RatingRows(np.ones((1, 200), bool), np.arange(200) < 100, np.full(200, 0.2))
    rates = rate_rules(rules_of(rows), rows, shrinkage=300)
    assert rates.tolist() == [0.275]  # 0.2 + 100 / 400 * (0.5 - 0.2)


@pytest.mark.parametrize(("effect", "chosen"), [(0, SHRINKAGES[0]), (0.4, SHRINKAGES[-1])])
def test_confidence_is_trusted_only_if_it_holds_on_held_back_rows(effect, chosen):
    def sample(seed, count):
        rng = np.random.default_rng(seed)
        membership = rng.random((25, count)) < 0.3
        outcome = rng.random(count) < 0.3 + effect * membership[0]
        return RatingRows(membership, outcome, np.full(count, 0.3))

    mined_on, held_back = sample(0, 3_000), sample(1, 60_000)
    assert fit_shrinkage(rules_of(mined_on, min_confidence=0.35), mined_on, held_back) == chosen
