from dataclasses import replace

import numpy as np
import pytest

from asthma_portal.errors import InputError
from asthma_portal.progress import silent
from benchmarks.inputs.known_causes import COLUMNS, SUBGROUP, site_frame, site_table
from cohorts.tables import from_frame
from scoring.analysis.fit import Fit, fit_model
from scoring.risk.storage import model_from_bytes, model_to_bytes
from scoring.settings.analysis import ModelSettings, Targeting
from scoring.settings.subgroup import Subgroup
from scoring.stats.auc import Estimate, auc_gain, auc_interval
from scoring.subgroups.second_model import Change, Changes, verdict

pytestmark = pytest.mark.usefixtures("one_ratio")
TARGET = Subgroup.parse(SUBGROUP)
CHOSEN = ModelSettings(targeting=Targeting(subgroups=(TARGET,)))


@pytest.fixture(scope="module")
def table():
    return site_table(6_000, seed=0, subgroup_drift=1)


@pytest.fixture(scope="module")
def plain(table):
    return fit_model(table, ModelSettings(), silent)


@pytest.fixture(scope="module")
def dual(table):
    return fit_model(table, ModelSettings(targeting=Targeting(proposed=True)), silent)


def test_a_subgroup_with_other_causes_is_proposed_and_helped(dual):
    second = dual.facts.second_model
    assert [target.subgroup for target in second.targets] == [TARGET]
    assert second.adopted
    assert second.test.targets.after > second.test.targets.before + 0.05
    assert second.test.rest.after == second.test.rest.before


def test_risks_outside_the_targets_do_not_change(table, plain, dual):
    inside = TARGET.members(table)
    stored = Fit.from_bytes(dual.to_bytes(), model_from_bytes(model_to_bytes(dual.model)))
    pairs = [[fit.model.risk(table), fit.unseen_risk] for fit in (plain, stored)]
    for before, after in zip(*pairs, strict=True):
        assert np.array_equal(before[~inside], after[~inside])
        assert (before[inside] != after[inside]).all()


def test_the_targets_risks_are_calibrated_and_out_of_fold(table, dual):
    rows = dual.training & TARGET.members(table)
    outcome, unseen = table.outcome[rows], dual.unseen_risk[rows]
    seen = dual.model.risk(table)[rows]
    assert unseen.mean() == pytest.approx(outcome.mean(), abs=0.005)
    assert auc_interval(outcome, unseen).high < auc_interval(outcome, seen).value


def test_each_patients_contributions_are_their_own_models(table, dual):
    some = table.take(np.arange(40))
    inside, parts = TARGET.members(some), dual.model.contributions(some)
    for rows, model in ((inside, dual.model.second), (~inside, dual.model.first)):
        assert rows.any()
        assert np.allclose(parts[rows], model.contributions(some)[rows])


def test_a_patient_scored_alone_has_the_same_risk(table, dual):
    inside, risk = TARGET.members(table), dual.model.risk(table)
    for row in (inside.argmax(), inside.argmin()):
        assert dual.model.risk(table.take(np.array([row]))) == risk[row]


def test_test_rows_choose_nothing(table, dual):
    keys = table.keys.copy()
    keys.loc[dual.test, "outcome"] = 1 - keys.loc[dual.test, "outcome"]
    again = fit_model(replace(table, keys=keys), dual.facts.settings, silent)
    before, after = (replace(fit.facts.second_model, test=None) for fit in (dual, again))
    assert before == after
    assert np.array_equal(dual.unseen_risk, again.unseen_risk)


def test_with_the_same_causes_it_is_not_adopted():
    fit = fit_model(site_table(1_500, seed=0), CHOSEN, silent)
    assert not fit.facts.second_model.adopted
    assert "did not help" in " ".join(fit.facts.notices)
    assert not hasattr(fit.model, "second")


def test_a_target_with_few_events_gets_no_second_model():
    fit = fit_model(site_table(300, seed=0), CHOSEN, silent)
    assert "need at least 10" in fit.facts.second_model.verdict
    assert not fit.facts.second_model.trials


def test_a_table_to_score_must_say_who_is_targeted(table, dual):
    lacking = replace(table, values=table.values.drop(columns="language"))
    with pytest.raises(InputError, match='defined by "language"'):
        dual.model.risk(lacking)


def test_scores_made_elsewhere_take_no_second_model():
    table = from_frame(site_frame(300, seed=0), replace(COLUMNS, risk="measure_0"))
    with pytest.raises(InputError, match="keeps its own ranking"):
        fit_model(table, CHOSEN, silent)


def test_scores_made_elsewhere_are_not_said_to_leave_protected_columns_out():
    columns = replace(COLUMNS, risk="measure_0", protected=("language",))
    fit = fit_model(from_frame(site_frame(300, seed=0), columns), ModelSettings(), silent)
    [notice] = [each for each in fit.facts.notices if each.startswith("Protected")]
    assert notice.endswith("made elsewhere, and may depend on these columns.")


@pytest.mark.parametrize(
    ("gain", "overall", "trials", "adopted"),
    [
        (0.04, 0.001, 1, True),
        (0.04, 0.001, 10, False),
        (0.06, 0, 10, True),
        (0.2, -0.001, 1, False),
    ],
)
def test_adoption_needs_a_gain_beyond_chance_and_no_loss(gain, overall, trials, adopted):
    def change(by):
        return Change(1_000, 100, 0.7, 0.7 + by, Estimate(by, by - 0.04, by + 0.04))

    assert verdict(Changes(change(gain), change(0), change(overall)), trials)[0] == adopted


def test_the_interval_of_a_gain_agrees_with_a_bootstrap_of_patients():
    rng = np.random.default_rng(0)
    outcome = rng.random(400) < 0.3
    old, new = (strength * outcome + rng.normal(size=400) for strength in (0.5, 1))

    def slow(rows):
        pairs = [
            np.subtract.outer(r[rows][outcome[rows]], r[rows][~outcome[rows]]) for r in (new, old)
        ]
        return (pairs[0] > 0).mean() - (pairs[1] > 0).mean()

    spread = np.std([slow(rng.integers(0, 400, 400)) for _ in range(500)])
    for rows in (np.arange(400), np.repeat(np.arange(400), 4)):
        gain = auc_gain(outcome[rows], new[rows], old[rows], patient=rows)
        assert gain.value == pytest.approx(slow(np.arange(400)))
        assert gain.high - gain.value == pytest.approx(1.96 * spread, rel=0.1)
