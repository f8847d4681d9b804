"""Tables to mine: random ones, and ones small enough to count by hand."""

import numpy as np
import pandas as pd


def random_items(seed, rows, items, groups=None, base_rate=0.3, densities=(0.02, 0.3, 0.6, 0.95)):
    """Membership, groups and outcome. The items overlap, and the outcome goes with most of them."""
    rng = np.random.default_rng(seed)
    cause = rng.random(rows)
    membership = 0.3 * cause + 0.7 * rng.random((items, rows)) < rng.choice(densities, (items, 1))
    group_of = rng.integers(groups, size=items) if groups else np.arange(items)
    return membership, group_of, rng.random(rows) * cause < base_rate**2


def table_of(*kinds):
    """Each kind of patient is (traits, how many have the outcome, how many there are)."""
    rows, outcome = [], []
    for traits, with_outcome, patients in kinds:
        rows += [dict.fromkeys(traits.split(), "yes")] * patients
        outcome += [True] * with_outcome + [False] * (patients - with_outcome)
    return pd.DataFrame(rows).astype("category"), np.array(outcome)


def by_traits(found):
    """Traits, as `table_of` takes them -> (with outcome, matched)."""
    return {
        " ".join(column for column, _ in rule.items): (rule.with_outcome, rule.matched)
        for rule in found.to_frame().itertuples()
    }
