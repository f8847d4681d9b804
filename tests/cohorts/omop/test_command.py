import sys

import pandas as pd
import pytest

from asthma_portal import cli
from cohorts.columns import COLUMNS
from cohorts.synthetic import write_extract
from cohorts.tables import load_table
from tests.cohorts.omop.extracts import ED, Extract, built


@pytest.fixture
def omop_cohort(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["asthma-portal", "omop_cohort", *map(str, arguments)])
        cli.main()
        return capsys.readouterr().out

    return run


def test_it_needs_only_three_tables_and_leaves_unknown_outcomes_blank(omop_cohort, tmp_path):
    extract = Extract()
    extract.with_asthma(-7).visit("2021-12-31", ED, "J45.901")
    extract.with_asthma("=1+1")
    said = omop_cohort(extract.write(tmp_path / "cdm"), "--out", tmp_path / "new" / "cohort.csv")
    table = pd.read_csv(tmp_path / "new" / "cohort.csv", dtype=str, keep_default_na=False)
    assert table[
        ["patient_id", "year", "ed_visits", "hospital_visit_next_year"]
    ].values.tolist() == [
        ["-7", "2020", "0", "1"],
        ["'=1+1", "2020", "0", "0"],
        ["-7", "2021", "1", ""],
    ]
    assert "Poor outcomes: 1 of 2" in said
    assert "There are no drug records." in said


@pytest.mark.parametrize("ending", [".tsv.gz", ".parquet"])
def test_its_files_read_back_as_the_cohort(omop_cohort, tmp_path, ending):
    write_extract(tmp_path / "cdm", 150, years=3, last_year=2021)
    omop_cohort(tmp_path / "cdm", "--out", tmp_path / f"cohort{ending}")
    columns = COLUMNS.from_json((tmp_path / "cohort.columns.json").read_bytes())
    assert "with an asthma diagnosis in the past 12 months" in columns.population
    assert columns.outcome_definition.endswith("with asthma as its principal diagnosis.")
    read, made = load_table(tmp_path / f"cohort{ending}", columns), built(tmp_path / "cdm").table
    assert (read.layout.features, read.layout.periods) == (
        made.layout.features,
        made.layout.periods,
    )
    for part in ("keys", "values", "details"):
        pd.testing.assert_frame_equal(
            getattr(read, part), getattr(made, part), check_categorical=False
        )


@pytest.mark.parametrize(
    ("source", "out", "cause"),
    [
        ("nowhere", "cohort.csv", "Cannot read .*nowhere"),
        ("cdm/person.csv", "cohort.csv", "not a folder or a readable zip"),
        ("cdm", "cohort.docx", "ends in .csv"),
        ("cdm", "cdm/person.csv", "has the name of a table of the extract"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(omop_cohort, tmp_path, source, out, cause):
    extract = Extract()
    extract.with_asthma(1)
    extract.write(tmp_path / "cdm")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(SystemExit, match=cause):
        omop_cohort(tmp_path / source, "--out", tmp_path / out)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
