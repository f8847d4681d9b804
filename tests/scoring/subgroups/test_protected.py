"""A protected column moves no risk unless it is let in with a reason."""

from dataclasses import replace

import numpy as np
import pytest

from asthma_portal.errors import InputError
from asthma_portal.progress import silent
from benchmarks.inputs.known_causes import COLUMNS, SUBGROUP, site_frame
from cohorts.commands.column_options import load_to_learn
from cohorts.tables import from_frame
from scoring.analysis.fit import fit_model
from scoring.settings.analysis import Method, ModelSettings, Targeting
from scoring.settings.subgroup import Subgroup
from scoring.sharing.export import BundleOrder, make_bundle

LET_IN = ModelSettings(let_in=("Race",), let_in_reason="The committee agreed.")


def site(seed):
    frame = site_frame(2_000, seed=seed)
    noise = np.random.default_rng(seed).random(len(frame))
    frame["race"] = np.where(noise < 0.25 + 0.4 * frame["outcome"], "A", "B")
    return from_frame(frame, replace(COLUMNS, protected=("race",)))


def swapped(table):
    race = table.values["race"].cat.rename_categories({"A": "B", "B": "A"})
    return replace(table, values=table.values.assign(race=race))


def is_moved(model, table):
    return (model.risk(table) != model.risk(swapped(table))).any()


@pytest.fixture(scope="module")
def table():
    return site(0)


def test_it_moves_no_risk_and_the_admin_sees_what_it_would_add(table):
    fit = fit_model(table, ModelSettings(), silent)
    assert not is_moved(fit.model, table)
    again = fit_model(swapped(table), ModelSettings(), silent)
    assert again.model.risk(table).tolist() == fit.model.risk(table).tolist()
    changes = fit.facts.protected.changes
    assert changes["Everyone"].after > changes["Everyone"].before + 0.02
    assert sum(each.rows for name, each in changes.items() if "ace" in name) == fit.test.sum()
    assert any('left out of the model: "race"' in each for each in fit.facts.notices)


def test_it_can_be_let_in_with_a_reason(table):
    fit = fit_model(table, LET_IN, silent)
    assert is_moved(fit.model, table)
    assert fit.facts.protected.let_in == ("race",)
    assert any("The committee agreed." in each for each in fit.facts.notices)
    with pytest.raises(InputError, match="give a reason"):
        replace(LET_IN, let_in_reason=" ")
    with pytest.raises(InputError, match="at most 500"):
        replace(LET_IN, let_in_reason="x" * 501)
    with pytest.raises(InputError, match="Only a protected feature"):
        fit_model(table, replace(LET_IN, let_in=("payer",)), silent)


def test_neither_a_bundle_nor_a_source_brings_it_back(table):
    assert "race" not in make_bundle(site(1), BundleOrder(site="N"), "key").bundle.feature_names
    bundle = make_bundle(site(1), BundleOrder(site="N", model=LET_IN), "key").bundle
    settings = ModelSettings(sources=(bundle.source,), transfer=Method.BOOSTING)
    fit = fit_model(table, settings, silent, [bundle])
    assert [each.note for each in fit.facts.transfer.sources[0].skipped] == ["protected here"]
    assert not is_moved(fit.model, table)


@pytest.mark.usefixtures("one_ratio")
def test_it_chooses_no_second_model_until_it_is_let_in():
    target = Subgroup.parse(SUBGROUP)
    names = (target.conditions[0].column,)
    frame = site_frame(6_000, seed=0, subgroup_drift=1)
    table = from_frame(frame, replace(COLUMNS, protected=names))
    settings = ModelSettings(targeting=Targeting(subgroups=(target,)))
    second = fit_model(table, settings, silent).facts.second_model
    assert not second.adopted
    assert "is protected" in second.verdict
    allowed = replace(settings, let_in=names, let_in_reason="Agreed.")
    assert fit_model(table, allowed, silent).facts.second_model.adopted


def test_commands_protect_race_and_ethnicity_by_their_names(tmp_path):
    frame = site_frame(100, seed=0)
    names = ["PatientRace", "ETHNIC_GROUP", "tracheostomy", "brace"]
    frame.assign(**dict.fromkeys(names, frame["payer"])).to_csv(tmp_path / "a.csv", index=False)
    layout = load_to_learn(tmp_path / "a.csv", replace(COLUMNS, protected=("payer",))).layout
    assert {each.name for each in layout.features if each.protected} == {"payer", *names[:2]}
