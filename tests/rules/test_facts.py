import numpy as np
import pandas as pd

from rules.facts import same_fact


def facts_of(name):
    rng = np.random.default_rng(0)
    recent, earlier, other = rng.poisson([[0.2], [0.8], [0.8]], (3, 2_000)).astype(float)
    orders = recent + earlier
    columns = {
        "saba_orders": orders,
        "saba_units": 200 * orders,
        "SabaOrders90Days": recent,
        "canisters": orders + (other > 2),
        "steroid_orders": recent + other,
        "lab_1": rng.random(2_000),
        "lab_2": rng.random(2_000),
        "smoker": pd.Categorical(np.where(other > 0, "yes", "no")),
        "packs": other,
        "payer": pd.Categorical(other.astype(str)),
        "blank": np.nan,
    }
    same = same_fact(pd.DataFrame(columns))
    assert same.equals(same.T)
    return set(same.index[same[name]])


def test_orders_units_and_recent_orders_are_one_fact():
    assert facts_of("saba_units") == {"saba_orders", "saba_units", "SabaOrders90Days", "canisters"}


def test_a_moderate_correlation_or_a_like_name_is_not_enough_alone():
    assert "steroid_orders" not in facts_of("SabaOrders90Days")
    assert facts_of("lab_1") == {"lab_1"}


def test_only_two_categories_have_an_order():
    assert "packs" in facts_of("smoker")
    assert (facts_of("payer"), facts_of("blank")) == ({"payer"}, {"blank"})


def test_no_features_make_no_facts():
    assert same_fact(pd.DataFrame()).empty
