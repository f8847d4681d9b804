import msgspec
import numpy as np
import pandas as pd
import pytest
import xgboost

from asthma_portal.errors import InputError
from cohorts.columns import Columns
from cohorts.tables import from_frame
from scoring.analysis.fit import fit_model
from scoring.risk.boosting import EncodedRows, Hyperparameters, encoding_for
from scoring.risk.calibration import Calibration
from scoring.risk.forest import Forest
from scoring.risk.split import split_rows
from scoring.risk.storage import model_from_bytes, model_to_bytes
from scoring.settings.analysis import ModelSettings
from scoring.stats.auc import auc_interval
from scoring.worklist.ranking import Ranking, rank

COLUMNS = Columns(id="id", outcome="outcome")
RISK_BY_BAND = {"≥65": 0.6, "18–64": 0.3, "é": 0.05}


def patients(rows=3_000):
    rng = np.random.default_rng(0)
    band, young = rng.choice(list(RISK_BY_BAND), rows), rng.integers(0, 2, rows)
    risk = np.array([RISK_BY_BAND[name] for name in band]) + 0.2 * young
    return pd.DataFrame(
        {
            "id": [f"p{number}" for number in range(rows)],
            "band": band,
            "age<6": young,
            "weight [kg]": rng.normal(70, 10, rows).round(1),
            "outcome": (rng.random(rows) < risk).astype(int),
        }
    )


@pytest.fixture(scope="module")
def table():
    return from_frame(patients(), COLUMNS)


@pytest.fixture(scope="module")
def model(table):
    return fit_model(table, ModelSettings(), lambda *_: None).model


@pytest.fixture
def to_score(table):
    return lambda frame: from_frame(frame.drop(columns="outcome"), COLUMNS, table.layout)


def test_a_risk_is_the_same_alone_reversed_or_shuffled(model, table, to_score):
    frame, risk = patients(), model.risk(table)
    order = np.random.default_rng(1).permutation(len(frame))
    assert model.risk(to_score(frame.iloc[[7]])) == risk[7]
    assert model.risk(to_score(frame[frame.columns[::-1]])).tolist() == risk.tolist()
    assert model.risk(to_score(frame.iloc[order])).tolist() == risk[order].tolist()


@pytest.mark.parametrize("band", RISK_BY_BAND)
def test_a_category_outside_ascii_gets_its_own_risk(model, to_score, band):
    frame = patients().query("band == @band")
    assert model.risk(to_score(frame)).mean() == pytest.approx(RISK_BY_BAND[band] + 0.1, abs=0.04)


def test_a_new_category_counts_as_missing_and_is_reported(model, to_score):
    few = patients(6)
    new, blank = to_score(few.assign(band="newborn")), to_score(few.assign(band=None))
    assert model.risk(new).tolist() == model.risk(blank).tolist()
    assert "In “band”, 6 of 6 scored patients" in rank(model, new).notices[0]


def test_infinity_counts_as_missing(model, to_score):
    endless, blank = (to_score(patients(6).assign(**{"age<6": x})) for x in (np.inf, np.nan))
    assert model.risk(endless).tolist() == model.risk(blank).tolist()


def test_checked_trees_score_as_the_booster_that_grew_them(table):
    split = split_rows(table, ModelSettings())
    encoding = encoding_for(table.layout.features, table, split)
    examples = EncodedRows.of(table, split, encoding, split.training)
    types = encoding.feature_types
    data = xgboost.DMatrix(examples.matrix, examples.target, feature_types=types)
    booster = xgboost.train(Hyperparameters(4, 0.3, seed=0).params, data, 20)
    matrix = encoding.encode(table.values)
    matrix[::5, 1] = np.nan
    forest = Forest.from_booster(encoding, booster, ())
    margin = booster.inplace_predict(matrix, predict_type="margin")
    assert forest.margin(matrix).tolist() == margin.tolist()
    assert np.ptp(margin - forest.contributions(matrix).sum(axis=1)) < 1e-4


def test_a_stored_model_gives_the_same_risks(model, table):
    assert (
        model_from_bytes(model_to_bytes(model)).risk(table).tolist() == model.risk(table).tolist()
    )


def test_a_truncated_model_is_refused(model):
    with pytest.raises(InputError, match="not a readable risk model"):
        model_from_bytes(model_to_bytes(model)[:-200])


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("left_children", 10**6),
        ("left_children", 0),
        ("right_children", -5),
        ("split_indices", 99),
        ("split_type", 7),
        ("split_conditions", 1e300),
    ],
)
def test_a_model_with_a_bad_index_is_refused_before_xgboost_sees_it(model, field, value):
    stored = msgspec.json.decode(model_to_bytes(model))
    stored["content"]["model"]["forest"]["trees"][0][field][0] = value
    with pytest.raises(InputError, match="impossible"):
        model_from_bytes(msgspec.json.encode(stored))


def test_equal_risks_are_ranked_one_way_whatever_the_order_of_the_rows(table):
    forward = Ranking.of(table.take(np.arange(29)), np.full(29, 0.2))
    backward = Ranking.of(table.take(np.arange(29)[::-1]), np.full(29, 0.2))
    assert backward.table.ids == forward.table.ids
    assert backward.flagged == 2


def test_calibration_recovers_the_true_log_odds():
    rng = np.random.default_rng(0)
    margin = rng.normal(size=50_000)
    learned = Calibration.learn(margin, rng.logistic(size=50_000) < 2 * margin - 3)
    assert (learned.slope, learned.intercept) == pytest.approx((2, -3), abs=0.08)


def test_auc_counts_pairs_and_its_interval_is_as_wide_as_resampling_finds():
    def sample(seed):
        rng = np.random.default_rng(seed)
        outcome = np.arange(400) < 80
        return outcome, (rng.normal(size=400) + outcome).round(1)

    outcome, risk = sample(0)
    order = np.sign(risk[outcome, None] - risk[~outcome])
    auc = auc_interval(outcome, risk)
    spread = np.std([auc_interval(*sample(seed)).value for seed in range(300)])
    assert auc.value == pytest.approx((order.mean() + 1) / 2)
    assert auc.high - auc.value == pytest.approx(1.96 * spread, rel=0.2)
