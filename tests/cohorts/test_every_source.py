"""One population gives one cohort, whichever way its records are written."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from cohorts.records.asthma import ASTHMA
from cohorts.synthetic import write_omop
from cohorts.synthetic.claims import write_claims
from cohorts.synthetic.drawing import draw_records, up_to
from cohorts.synthetic.fhir import write_fhir
from cohorts.synthetic.plain import plain_files
from cohorts.synthetic.vocabulary import CLINIC, ED, STAY
from tests.cohorts.omop.extracts import OUTCOME, built, rows_of


def write_plain(folder, records):
    folder.mkdir()
    for name, text in plain_files(records).items():
        (folder / name).write_text(text)


WRITERS = {"omop": write_omop, "fhir": write_fhir, "claims": write_claims, "plain": write_plain}


def rows_from(source, records, folder, **options):
    WRITERS[source](folder, records)
    rows = rows_of(built(folder, **options)).astype(object)
    return rows.where(rows.notna(), None)


def changed(records, **frames):
    tables = {
        name: pa.Table.from_pandas(frame, records[name].schema, preserve_index=False)
        for name, frame in frames.items()
    }
    return records | tables


def frames_of(records, *names):
    return (records[name].to_pandas(date_as_object=False) for name in names)


def without_coincidences(records):
    """Claims cannot tell two visits of one day apart, nor a clinic's from the stay around it."""
    visits, found, done, drugs = frames_of(
        records, "visit_occurrence", "condition_occurrence", "procedure_occurrence", "drug_exposure"
    )
    pairs = visits.merge(visits, on="person_id", suffixes=("", "_other")).query(
        "visit_occurrence_id != visit_occurrence_id_other "
        "and visit_start_date_other <= visit_start_date <= visit_end_date_other"
    )
    admitted = (pairs.visit_concept_id + pairs.visit_concept_id_other == ED + STAY) & (
        pairs.visit_start_date == pairs.visit_start_date_other
    )
    gone = visits.visit_occurrence_id.isin(pairs.visit_occurrence_id[~admitted])
    days = pd.MultiIndex.from_frame(visits[gone][["person_id", "visit_start_date"]])

    def on_other_days(rows, day):
        return rows[~pd.MultiIndex.from_frame(rows[["person_id", day]]).isin(days)]

    visits = on_other_days(visits, "visit_start_date")
    return changed(
        records,
        visit_occurrence=visits,
        condition_occurrence=found[found.visit_occurrence_id.isin(visits.visit_occurrence_id)],
        procedure_occurrence=on_other_days(done, "procedure_date"),
        drug_exposure=on_other_days(drugs, "drug_exposure_start_date"),
    )


@pytest.fixture(scope="module")
def population(tmp_path_factory):
    records = without_coincidences(draw_records(250, seed=1, years=3, last_year=2021))
    return records, rows_from("omop", records, tmp_path_factory.mktemp("all") / "omop")


# Claims have no readings or authorized refills. They bill a flu shot with no prescriber, and name
# no drug, so some classes are known only where all of a patient's drugs are.
NOT_IN_CLAIMS = [
    *(each.name for each in ASTHMA.catalog if each.of.startswith("measurement")),
    "asthma_medication_refills",
]
BY_NAME = [each.name for each in ASTHMA.catalog if each.hidden_by == "unnamed"]


def test_fhir_gives_the_same_cohort_outcomes_and_features_as_omop(population, tmp_path):
    records, expected = population
    assert len(expected) > 500
    assert (expected[OUTCOME] == 1).sum() > 10
    pd.testing.assert_frame_equal(rows_from("fhir", records, tmp_path, extract_end=None), expected)


def test_claims_give_the_same_cohort_outcomes_and_shared_features_as_omop(population, tmp_path):
    records, expected = population
    rows = rows_from("claims", records, tmp_path, extract_end=None)
    expected = expected.copy()
    expected[NOT_IN_CLAIMS] = None
    expected[BY_NAME] = expected[BY_NAME].where(rows[BY_NAME].notna(), None)
    unshared = ["prescribers"]
    pd.testing.assert_frame_equal(rows.drop(columns=unshared), expected.drop(columns=unshared))


def crowded_at_new_year(records):
    """A third of the visits of 2020 are moved to the days around its end."""
    rng = np.random.default_rng(0)
    visits, found = frames_of(records, "visit_occurrence", "condition_occurrence")
    days = pd.Timestamp("2020-12-28") + pd.to_timedelta(rng.integers(8, size=len(visits)), "D")
    moved = (visits.visit_start_date.dt.year == 2020) & (rng.random(len(visits)) < 0.3)
    shift = (days - visits.visit_start_date).where(moved, pd.Timedelta(0))
    visits["visit_start_date"] += shift
    visits["visit_end_date"] += shift
    starts = visits.set_index("visit_occurrence_id").visit_start_date
    found["condition_start_date"] = found.visit_occurrence_id.map(starts)
    # More of them are in a hospital, where visits run into each other.
    visits.loc[moved, "visit_concept_id"] = rng.choice([ED, STAY, ED, CLINIC], moved.sum())
    stays = moved & (visits.visit_concept_id == STAY)
    visits.loc[stays, "visit_end_date"] += pd.to_timedelta(rng.integers(4, size=stays.sum()), "D")
    return changed(records, visit_occurrence=visits, condition_occurrence=found)


def as_known(day, records):
    [visits] = frames_of(records := up_to(day, records), "visit_occurrence")
    visits["visit_end_date"] = visits.visit_end_date.clip(upper=pd.Timestamp(day))
    return changed(records, visit_occurrence=visits)


@pytest.mark.parametrize("source", WRITERS)
def test_nothing_after_the_index_date_changes_a_feature(source, tmp_path):
    """A year's rows are the same on its last day as in a cohort that is built a year later."""
    records = crowded_at_new_year(draw_records(100, years=3, last_year=2021))
    day = date(2020, 12, 31)
    then = rows_from(source, as_known(day, records), tmp_path / "then", extract_end=day)
    now = rows_from(source, records, tmp_path / "now")
    assert len(then) > 120
    pd.testing.assert_frame_equal(
        now[now.index.get_level_values(1) <= day.year].drop(columns=OUTCOME),
        then.drop(columns=OUTCOME),
    )
