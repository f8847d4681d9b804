from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asthma_portal.errors import InputError
from asthma_portal.progress import silent
from benchmarks.inputs.known_causes import COLUMNS, auc_of, site_frame, site_table
from cohorts.features import Wording
from cohorts.tables import from_frame
from scoring.risk.forest import LEAF
from scoring.risk.plain_model import TrainingData
from scoring.risk.split import split_rows
from scoring.settings.analysis import ModelSettings
from scoring.sharing.bundle import BUNDLE, LEAST_PATIENTS
from scoring.sharing.export import BundleOrder, make_bundle, wanted_by
from scoring.sharing.privacy import coarsen, round_cuts


def names(bundle):
    return {each.definition.name for each in bundle.features}


def test_a_first_bundle_holds_a_usable_model_on_its_top_features(bundle):
    assert names(bundle) == set(bundle.top_features) >= {f"measure_{n}" for n in range(4)}
    assert len(bundle.features) < 20
    assert auc_of(bundle.model, site_table(5_000, seed=1_000)) > 0.76


def test_a_second_round_trains_on_the_union_and_skips_what_the_site_lacks(bundle):
    frame = site_frame(1_500, seed=102, site_drift=1).drop(columns="measure_1")
    frame["measure_0"] = 50.0 + (frame.index < 3)  # It tells this site nothing.
    order = BundleOrder(site="South", dropped=("measure_6",), wanted=wanted_by([bundle]))

    made = make_bundle(from_frame(frame, COLUMNS), order, key="secret")

    own, lacking = set(made.bundle.top_features), {"measure_1", "measure_6"}
    assert "measure_7" in own
    assert names(made.bundle) == (own | names(bundle)) - lacking > own
    assert '"measure_1"' in " ".join(made.notices)


def test_a_bundle_holds_no_id_rare_category_own_value_or_small_leaf():
    frame = site_frame(1_500, seed=0)
    frame["cost"] = (np.exp(frame["measure_0"] / 10) * 123.456789).round(5)
    # Four patients with many rows, all with the outcome: enough rows for a leaf and a category.
    frequent = frame[:4].assign(payer="Astronaut fund", measure_1=987.65, outcome=1)
    frame = pd.concat([frame[4:], *[frequent] * 40]).drop(columns="measure_0")
    wording = {"payer": Wording(values={"Astronaut fund": "space", "Public": "Medicaid"})}
    table = from_frame(frame, replace(COLUMNS, wording=wording))

    bundle = make_bundle(table, BundleOrder(site="North", wanted=("payer",)), key="secret").bundle

    text, forest = BUNDLE.to_json(bundle).decode().casefold(), bundle.model.forest
    assert "medicaid" in text
    assert not any(secret in text for secret in ("astronaut", "space", "p0-", "987.6"))
    cost = forest.encoding.names.index("cost")
    cuts = {
        cut
        for tree in forest.trees
        for left, at, cut in zip(
            tree.left_children, tree.split_indices, tree.split_conditions, strict=True
        )
        if left != LEAF and at == cost
    }
    assert cuts
    assert all(cut % 10 == 0 for cut in cuts)
    for leaves in forest.leaves(forest.encoding.encode(table.values)).T:
        assert table.keys["id"].groupby(leaves).nunique().min() >= LEAST_PATIENTS


def test_the_shared_model_scores_ordinary_values_as_it_scored_the_coarsened():
    frame = site_frame(3_000, seed=0)
    frame["measure_2"] = frame["measure_2"].mask((frame["outcome"] == 1) & (frame.index % 3 == 0))
    table = from_frame(frame, COLUMNS)
    features = table.layout.features
    coarse = coarsen(TrainingData(table, split_rows(table, ModelSettings()), features, seed=0))
    model = coarse.training_data.learn(silent).finish()

    shared = coarse.shareable(model)

    apart = np.abs(shared.risk(table) - model.risk(coarse.training_data.table))
    assert np.quantile(apart, 0.9) < 0.002


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.floats(width=32, allow_infinity=False), min_size=1, max_size=30),
    st.integers(0, 99),
)
def test_every_range_between_cuts_has_enough_patients(values, seed):
    rng = np.random.default_rng(seed)
    numbers, patient = rng.choice(values, 300).astype(np.float32), rng.integers(0, 120, 300)

    cuts = np.array(round_cuts(numbers, patient), np.float32)

    known = ~np.isnan(numbers)
    ranges = pd.Series(patient[known]).groupby(np.searchsorted(cuts, numbers[known], "right"))
    assert not len(cuts) or len(ranges) == len(cuts) + 1
    assert not len(cuts) or ranges.nunique().min() >= LEAST_PATIENTS


def test_a_site_too_small_to_hide_in_makes_no_bundle():
    with pytest.raises(InputError, match="at least 100 patients"):
        make_bundle(site_table(99, seed=0), BundleOrder(site="Tiny"), key="secret")
