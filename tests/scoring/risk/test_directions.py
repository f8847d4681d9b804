"""A declared direction holds in every kind of model, though the rows say the opposite."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from asthma_portal.progress import silent
from cohorts.columns import COLUMNS, Columns
from cohorts.features import Direction
from cohorts.records.asthma import ASTHMA
from cohorts.tables import from_frame, load_table
from cohorts.tables.files.writing import columns_path, write_table
from scoring.analysis.fit import fit_model
from scoring.settings.analysis import Method, ModelSettings
from scoring.sharing.export import BundleOrder, make_bundle
from tests.cohorts.omop.extracts import CLINIC, ED, STAY, Extract

DIRECTIONS = {"visits": Direction("up", blank=0), "days": Direction("down", blank=366)}


def site(seed, directions=DIRECTIONS):
    """Risk rises with visits and with their nearness, but is highest with none at all."""
    rng = np.random.default_rng(seed)
    visits, age = rng.poisson(1.5, 2_000), rng.integers(1, 80, 2_000)
    days = np.where(visits, rng.integers(0, 366, 2_000), np.nan)
    risk = np.where(visits, 0.09 * visits + 0.25 * (days < 90), 0.25) + age / 300
    frame = pd.DataFrame({"id": range(2_000), "visits": visits, "days": days, "age": age})
    frame["outcome"] = (rng.random(2_000) < risk).astype(int)
    return from_frame(frame, Columns(id="id", outcome="outcome", directions=directions))


def worst_fall(model, table):
    steps = [(np.nan, np.nan), (0, np.nan), (1, 365), (1, 80), (2, 80), (3, 10), (9, 0)]
    values = (table.values.assign(visits=float(n), days=float(days)) for n, days in steps)
    risks = np.array([model.risk(replace(table, values=each)) for each in values])
    assert risks[-1].mean() > risks[2].mean()
    return -np.diff(risks, axis=0).min()


@pytest.fixture(scope="module")
def bundle():
    return make_bundle(site(1), BundleOrder(site="North"), "key").bundle


def test_a_plain_model_obeys_only_when_told():
    told, free = site(0), site(0, {})
    assert worst_fall(fit_model(told, ModelSettings(), silent).model, told) <= 0
    assert worst_fall(fit_model(free, ModelSettings(), silent).model, free) > 0.01


@pytest.mark.parametrize("method", [Method.STACKING, Method.BOOSTING, Method.RECALIBRATED])
def test_a_borrowed_model_obeys(bundle, method):
    settings = ModelSettings(sources=(bundle.source,), transfer=method)
    fit = fit_model(table := site(0), settings, silent, [bundle])
    assert not fit.facts.transfer.sources[0].skipped
    assert worst_fall(fit.model, table) <= 0


def test_a_source_that_disobeys_lends_no_such_feature():
    bundle = make_bundle(site(1, {}), BundleOrder(site="North"), "key").bundle
    fit = fit_model(site(0), ModelSettings(sources=(bundle.source,)), silent, [bundle])
    assert {each.name for each in fit.facts.transfer.sources[0].skipped} == {"visits", "days"}


def charts(extra=None):
    """Patients in whose history hospital visits seem to protect. `extra` is one more, in 2021."""
    rng, extract = np.random.default_rng(0), Extract()
    for number in range(500):
        chart = extract.with_asthma(f"p{number}").visit("2021-01-05", CLINIC, "J45.909")
        chart.visit("2020-01-01", CLINIC).visit("2021-12-31", CLINIC)
        for year in (2020, 2021):
            visits = rng.integers(0, 4)
            for month in rng.choice(range(1, 13), visits, replace=False):
                day, kind = f"{year}-{month:02}-", rng.choice([ED, STAY])
                start = f"{rng.integers(4, 17):02}"
                until = day + (start if kind == ED else "17")
                chart.visit(day + start, kind, "R05", until=until, care_site_id=month % 3 + 1)
            if year == 2020 and rng.random() < (0.6, 0.1, 0.5, 0.3)[visits]:
                chart.visit(f"2021-{rng.integers(1, 13):02}-02", ED, "J45.901")
        if extra:
            chart.visit(*extra)
    return extract.build().table


def test_one_more_hospital_visit_never_lowers_a_whole_patients_risk(tmp_path):
    write_table(charts(), path := tmp_path / "cohort.csv")
    table = load_table(path, COLUMNS.from_json(columns_path(path).read_bytes()))
    assert table.layout.columns.directions["ed_visits"] == ASTHMA.definitions["ed_visits"].direction
    model = fit_model(table, ModelSettings(), silent).model
    before = model.risk(table)[table.current()]
    for extra in [("2021-12-20", ED, "J45.901"), ("2021-01-20", STAY, "R05")]:
        more = charts(extra)
        after = model.risk(more)[more.current()]
        assert (after >= before).all()
        assert (after > before).any()


def test_every_feature_that_counts_hospital_visits_has_a_direction():
    others = {"outpatient", "urgent", "telehealth"}
    of_visits = [each for each in ASTHMA.catalog if each.of.split()[0] == "visit"]
    assert all(each.direction for each in of_visits if others.isdisjoint(each.of.split()))
