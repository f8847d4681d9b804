from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from asthma_portal.errors import InputError
from asthma_portal.progress import silent
from benchmarks.inputs.known_causes import COLUMNS, SUBGROUP, auc_of, site_frame, site_table
from cohorts.features import Wording
from cohorts.tables import from_frame
from scoring.analysis.fit import fit_model
from scoring.analysis.stages import analyze
from scoring.evaluation import evaluate
from scoring.report import render
from scoring.report.card import Card
from scoring.risk.storage import model_from_bytes, model_to_bytes
from scoring.settings.analysis import Method, ModelSettings, Settings, Targeting
from scoring.settings.subgroup import Subgroup
from scoring.sharing.bundle import BUNDLE, read_bundle
from scoring.sharing.export import BundleOrder, make_bundle
from scoring.sharing.transfer import Candidate, choice
from scoring.stats.auc import Estimate


def fit_with(table, *bundles, **settings):
    sources = tuple(bundle.source for bundle in bundles)
    return fit_model(table, ModelSettings(sources=sources, **settings), silent, bundles)


@pytest.fixture(scope="module")
def new():
    return site_table(5_000, seed=1_000)


def test_a_small_site_keeps_the_sources_and_beats_its_own_model(bundle, new):
    table = site_table(400, seed=0)
    fit = fit_with(table, bundle)
    assert [each.method for each in fit.facts.transfer.candidates] == list(Method)
    assert fit.facts.transfer.chosen is Method.RECALIBRATED
    assert auc_of(fit.model, new) > max(0.785, auc_of(fit_with(table).model, new) + 0.02)


def test_a_site_with_other_causes_goes_its_own_way(bundle):
    fit = fit_with(site_table(1_500, seed=0, site_drift=0.7), bundle)
    assert len(fit.facts.transfer.candidates) == 4
    assert fit.facts.transfer.chosen in (Method.LOCAL, Method.BOOSTING)
    assert auc_of(fit.model, site_table(5_000, seed=1_000, site_drift=0.7)) > 0.72


@pytest.mark.parametrize("method", [Method.STACKING, Method.BOOSTING, Method.RECALIBRATED])
def test_each_candidate_is_a_whole_risk_model(bundle, new, method):
    fit = fit_with(site_table(800, seed=0), bundle, transfer=method)
    model, some = model_from_bytes(model_to_bytes(fit.model)), new.take(np.arange(200))

    risk, parts = model.risk(some), model.contributions(some)

    assert np.array_equal(risk, fit.model.risk(new)[:200])
    assert model.risk(some.take(np.array([7])))[0] == risk[7]
    assert risk.mean() == pytest.approx(new.outcome.mean(), abs=0.04)
    assert {*parts, *fit.facts.top_features} <= set(some.values)
    assert np.corrcoef(parts.sum(axis=1), logit(risk))[0, 1] > 0.999
    assert np.isfinite(fit.top_features_risk[fit.test]).all()
    if method is Method.STACKING:
        assert set(model.forest.encoding.names) == {*bundle.top_features, " source 0"}


@pytest.mark.parametrize(
    ("local", "sources", "chosen"),
    [
        (0.75, 0.68, Method.RECALIBRATED),
        (0.82, 0.68, Method.LOCAL),
        (0.62, 0.58, Method.RECALIBRATED),
    ],
)
def test_the_sources_stand_unless_clearly_beaten(local, sources, chosen):
    def rough(value):
        return Estimate(value, value - 0.1, value + 0.1)

    candidates = [
        Candidate(Method.LOCAL, rough(local), rough(local - sources), None),
        Candidate(Method.RECALIBRATED, rough(sources), None, None),
    ]
    assert choice(candidates, None)[0] is chosen


def test_test_rows_choose_nothing(bundle):
    table = site_table(600, seed=0, site_drift=0.7)
    fit, keys = fit_with(table, bundle), table.keys.copy()
    keys.loc[fit.test, "outcome"] = 1 - keys.loc[fit.test, "outcome"]

    again = fit_with(replace(table, keys=keys), bundle)

    assert np.array_equal(fit.unseen_risk, again.unseen_risk)
    assert fit.facts.importance == again.facts.importance
    assert fit.facts.transfer.sources == again.facts.transfer.sources


def test_a_useless_source_changes_no_risk(new):
    frame = site_frame(1_500, seed=5)
    frame["outcome"] = np.random.default_rng(0).permutation(frame["outcome"])
    made = make_bundle(from_frame(frame, COLUMNS), BundleOrder(site="Noise"), key="secret")
    table = site_table(400, seed=0)

    fit = fit_with(table, made.bundle)

    assert "cannot be told from chance" in made.notices[-1]
    assert "Noise was set aside" in fit.facts.notices[0]
    assert np.array_equal(fit.model.risk(new), fit_with(table).model.risk(new))


def test_a_source_whose_outcome_means_the_opposite_is_set_aside(bundle):
    frame = site_frame(400, seed=0)
    fit = fit_with(from_frame(frame.assign(outcome=1 - frame["outcome"]), COLUMNS), bundle)
    assert "little better than chance here" in fit.facts.transfer.sources[0].set_aside


def test_a_site_with_one_event_starts_from_bundles_alone(bundle, new):
    frame = site_frame(60, seed=0)
    table = from_frame(frame.assign(outcome=(frame.index == 0).astype(int)), COLUMNS)
    settings = Settings(model=ModelSettings(sources=(bundle.source,)))

    findings = analyze(table, settings, bundles=[bundle])

    assert auc_of(findings.fit.model, new) > 0.74
    assert not len(findings.rule_set)
    evaluation = evaluate(table, findings)
    for document in (render(evaluation), Card(evaluation, table.layout).as_document()):
        assert "alone, recalibrated" in document


def test_a_target_sees_what_matched_and_why_the_rest_did_not():
    source = site_frame(2_000, seed=101)
    columns = replace(COLUMNS, wording={"measure_3": Wording(unit="mg/dL")})
    bundle = make_bundle(
        from_frame(source, columns), BundleOrder(site="N", wanted=("payer",)), key="secret"
    ).bundle
    frame = site_frame(60, seed=0).rename(columns={"measure_0": "Measure 0"})
    frame = frame.drop(columns="measure_1").assign(
        measure_2=np.where(frame["measure_2"] > 50, "high", "low"), payer=frame["payer"].str[:2]
    )
    table = from_frame(frame, replace(COLUMNS, wording={"measure_3": Wording(unit="mmol/L")}))

    fit = fit_with(table, bundle)

    found = {each.name: each.local or each.note for each in fit.facts.transfer.sources[0].matches}
    assert found["measure_0"] == "Measure 0"
    assert found["measure_1"] == "not a feature here"
    assert found["measure_2"] == "a number there, but read as a category here"
    assert found["measure_3"] == "in mg/dL there, but in mmol/L here"
    assert found["payer"] == "its categories are spelled differently here"
    assert "Skipped 4 of N's" in fit.facts.notices[0]
    assert np.corrcoef(fit.model.risk(table), frame["Measure 0"])[0, 1] > 0.5


def test_settings_name_a_bundle_by_its_content(bundle):
    other = replace(bundle, events=bundle.events + 10)
    with pytest.raises(InputError, match="North that these settings name is not here"):
        fit_model(site_table(100, 0), ModelSettings(sources=(bundle.source,)), silent, [other])


def test_a_sources_second_model_feeds_the_targets(one_ratio):
    """Figure 3 of Luo 2022."""
    target = Subgroup.parse(SUBGROUP)
    targeting = Targeting(subgroups=(target,))
    order = BundleOrder(site="North", model=ModelSettings(targeting=targeting))
    made = make_bundle(site_table(6_000, seed=101, subgroup_drift=1), order, key="secret")
    bundle = read_bundle(BUNDLE.to_json(made.bundle))
    new = site_table(10_000, seed=1_000, subgroup_drift=1)
    new = new.take(target.members(new))

    table = site_table(2_500, seed=0, subgroup_drift=1)
    model = fit_with(table, bundle, targeting=targeting, transfer=Method.RECALIBRATED).model

    assert bundle.second.targets == ("Language: B",)
    assert model.first.links[0].model == bundle.model
    assert model.second.links[0].model == bundle.second.model
    assert auc_of(model, new) > auc_of(model.first, new) + 0.05
