from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from scoring.risk.given_model import GivenModel
from scoring.worklist import weights
from scoring.worklist.weights import KeptWeights, Peers, weigh
from tests.examples import example_findings


@pytest.fixture(scope="module")
def scored():
    findings = example_findings()
    table = findings.ranking.table
    return findings.fit.model, table.take(np.arange(0, 120, 10)), Peers(table)


def fall(model, patient, name, usual):
    """The slow twin: one patient and one swap at a time."""

    def log_odds(value):
        values = patient.values.copy()
        values.loc[0, name] = value
        return logit(model.risk(replace(patient, values=values))[0])

    own = logit(model.risk(patient)[0])
    return sum(share * (own - log_odds(value)) for value, share in usual.items())


def test_weights_equal_swapping_one_value_at_a_time(scored, monkeypatch):
    monkeypatch.setattr(weights, "PATIENTS_AT_ONCE", 5)
    model, table, peers = scored
    found, swapped = weigh(model, table, peers), set()
    for row, parts in model.contributions(table).iterrows():
        parts = parts.where(table.values.loc[row, parts.index].notna(), 0)
        for name in parts.nlargest(8).index[parts.nlargest(8) > parts.max() / 10]:
            parts[name] = fall(model, table.take([row]), name, peers.usual(name))
            swapped.add(name)
        assert found.loc[row].to_dict() == pytest.approx(parts.to_dict(), abs=1e-6)
    assert {"ed_visits", "insurance", "oxygen_saturation"} <= swapped


def test_kept_weights_are_those_that_weighing_again_would_give(scored, monkeypatch):
    model, table = scored[0], example_findings().ranking.table
    kept, few = KeptWeights(table, 20), np.array([7, 3])
    again = weigh(model, table.take(few), kept.peers)
    kept.of(model, np.arange(30))
    monkeypatch.setattr(weights, "weigh", lambda *_: pd.DataFrame({"weighed": [1.0]}))
    assert kept.of(model, few).equals(again)
    assert list(kept.of(model, np.array([20]))) == ["weighed"]
    assert list(kept.of(copy(model), np.array([3]))) == ["weighed"]


def test_usual_values_follow_the_peers_and_count_blanks(scored):
    table = scored[1].take(np.arange(8))
    visits, payers = (
        [0, 0, 0, 0, 1, 5, np.nan, np.nan],
        pd.Categorical([*"aaaaaab", None], [*"abc"]),
    )
    peers = Peers(replace(table, values=pd.DataFrame({"visits": visits, "payer": payers})))
    assert peers.usual("visits").rename(str).to_dict() == {
        "0.0": 0.5, "nan": 0.25, "1.0": 0.125, "5.0": 0.125,
    }  # fmt: skip
    assert peers.usual("payer").tolist() == [0.75, 0.125, 0.125]


def test_among_few_peers_a_value_that_all_share_still_has_weight(scored):
    model, table, _ = scored
    alike = table.take(np.zeros(20, int))
    assert weigh(model, alike, Peers(alike)).loc[0].max() > 0.5


def test_scores_made_elsewhere_are_weighed_by_their_stand_in(scored):
    model, table, peers = scored
    given = GivenModel(scale=None, calibration=None, stand_in=model)
    assert weigh(given, table, peers).equals(weigh(model, table, peers))
