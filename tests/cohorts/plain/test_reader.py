"""Four plain files: the specification's own example, the words people type, and the sample."""

import re

import pandas as pd
import pytest

from asthma_portal.errors import InputError
from asthma_portal.process.installation import checkout
from cohorts.extracts.groups import group_of
from cohorts.plain.reader import is_principal
from cohorts.plain.sample import PERSONS, sample_zip
from cohorts.plain.tables import columns_by_file
from cohorts.records.options import BuildOptions
from cohorts.sources import build_from_extract
from cohorts.synthetic import write_extract

SPECIFICATION = (checkout() / "docs/plain-files.md").read_text()
SECTIONS = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", SPECIFICATION, re.M | re.S))
EXAMPLE = {name: text.split("```csv\n")[1].split("```")[0] for name, text in SECTIONS.items()}


@pytest.fixture
def build(tmp_path):
    """build(visits=("old", "new")) builds the example, with that text replaced in that file."""

    def changed(**changes):
        for name, text in EXAMPLE.items():
            old, new = changes.get(name, ("", ""))
            assert old in text
            (tmp_path / f"{name}.csv").write_text(text.replace(old, new))
        return build_from_extract(tmp_path, BuildOptions(), for_worklist=True)

    return changed


def rows_of(built, *features):
    table = built.table
    return table.keys[["id", "outcome"]].join(table.values[list(features)]).values.tolist()


def test_the_specification_names_each_column_and_those_that_are_needed():
    for name, (needed, others) in columns_by_file().items():
        first_cells = " ".join(re.findall(r"^\| (.*?) \|", SECTIONS[name], re.M))
        assert set(re.findall(r"\*\*`(\w+)`", first_cells)) == set(needed)
        assert set(re.findall(r"`(\w+)`", first_cells)) == {*needed, *others}


def test_the_specifications_example_builds(build):
    built = build()
    assert rows_of(built, "age", "sex", "race", "ethnicity", "ed_visits") == [
        ["007", 1, 43, "female", "White", "non-Hispanic", 0],
        ["008", 0, 11, "male", "Black or African American", "Hispanic", 0],
        ["007", -1, 44, "female", "White", "non-Hispanic", 1],
        ["008", -1, 12, "male", "Black or African American", "Hispanic", 0],
    ]
    assert built.table.details.iloc[0].to_dict() == {
        "name": "Test Patient 1",
        "phone": "555-0101",
        "birth_date": "1980-05-17",
        "usual_clinician": "Demo Provider 1",
    }
    assert built.report.source == "plain"


def test_a_year_of_birth_a_letter_for_a_setting_and_a_rank_are_understood(build):
    built = build(
        patients=("1980-05-17,F,White,Not Hispanic,", "1980,2,White,Not Hispanic,9999-12-31"),
        visits=("emergency", "e"),
        diagnoses=("2024-02-20,J45.901,yes", ",j45901,1"),
    )
    assert rows_of(built, "age", "ed_visits")[::2] == [["007", 1, 43, 0], ["007", -1, 44, 1]]
    assert 'In patients, sex counts as unknown where it is "2".' in built.report.notices


def test_visits_may_be_numbered_for_each_patient_and_share_an_id_with_their_stay(build):
    visits = (
        "patient_id,visit_id,start_date,end_date,setting\n007,1,2023-03-14,,office\n"
        "007,2,2024-02-20,,ED\n007,2,2024-02-21,2024-02-24,I\n"
        "008,1,2023-09-30,,office\n008,2,2024-12-31,,office\n"
    )
    diagnoses = "patient_id,visit_id,code,principal\n007,1,J45.30,y\n007,2,J45.901,y\n008,1,J45,y\n"
    built = build(
        patients=("sex", "gender"),
        visits=(EXAMPLE["visits"], visits),
        diagnoses=(EXAMPLE["diagnoses"], diagnoses),
    )
    assert rows_of(built, "sex", "ed_visits", "principal_asthma_stays", "inpatient_days") == [
        ["007", 1, "female", 0, 0, 0],
        ["008", 0, "male", 0, 0, 0],
        ["007", -1, "female", 1, 1, 4],
    ]


def test_a_drug_is_known_by_its_name_or_by_either_code(build):
    coded = (
        "patient_id,date,drug,ndc,rxnorm\n007,2023-03-14,,00173-0682-20,\n007,2023-04-14,,,745679\n"
    )
    named = "008,2023-03-14,Ventolin HFA,,\n"
    built = build(medications=(EXAMPLE["medications"], coded + named))
    assert rows_of(built, "saba_orders")[:2] == [["007", 1, 2], ["008", 0, 1]]


def test_the_dead_are_not_current_and_a_fhir_id_is_no_feature(build):
    old = EXAMPLE["patients"]
    new = old.replace("phone", "FHIR ID").replace("Hispanic,,Test Patient 1", "H,2024-03-01,A")
    table = build(patients=(old, new)).table
    assert table.take(table.current()).ids == ["008"]
    assert table.fhir_ids()["008"] == "555-0102"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"diagnoses": ("J45.901,", '"J06.9, J45.901",')}, "is several codes"),
        ({"diagnoses": (",no", ",maybe")}, 'principal has "maybe". Write yes or no'),
        ({"diagnoses": (",yes", ",")}, "write yes in the column principal"),
        ({"visits": (",V", ",W")}, "partial: 4 of 4 visits that diagnoses name are not in visits"),
        (
            {"medications": ("008,", "1,2023-01-01,,,,,,\n2,2023-01-01,,,,,,\n3,")},
            "partial: 3 of 5 people with records are not in patients",
        ),
        ({"diagnoses": ("\n00", "\n")}, "No diagnosis in the extract has both a date and a known"),
        ({"visits": ("setting", "type")}, "visits.csv lacks columns that it needs: setting"),
        ({"patients": ("008,2012", "007,2012")}, 'different rows for person "007"'),
    ],
)
def test_a_mistake_is_named(build, change, cause):
    with pytest.raises(InputError, match=cause):
        build(**change)


@pytest.mark.parametrize(
    ("column", "text", "group"),
    [
        ("sex", "FEMALE", "female"),
        ("sex", "Male to female", None),
        ("race", "Caucasian", "White"),
        ("race", "Asian Indian", "Asian"),
        ("race", "African-American", "Black or African American"),
        ("race", "White; Asian", None),
        ("race", "Non-white", None),
        ("ethnicity", "Hispanic or Latino", "Hispanic"),
        ("ethnicity", "Not Hispanic or Latino", "non-Hispanic"),
        ("ethnicity", "Non-Hispanic/Latino", "non-Hispanic"),
        ("ethnicity", "No, not of Hispanic, Latino/a, or Spanish origin", "non-Hispanic"),
        ("ethnicity", "Declined", None),
    ],
)
def test_a_group_is_read_as_it_is_typed(column, text, group):
    assert group_of(column, text) == group


def test_principal_is_read_as_it_is_typed():
    assert all(map(is_principal, ["Y", "TRUE", "1.0", "Primary", "Principal Dx"]))
    assert {is_principal(each) for each in ["", "N", "0", "2", "Secondary"]} == {False}


def test_the_sample_gives_what_its_population_does_as_omop(tmp_path):
    write_extract(tmp_path, PERSONS)
    omop, plain = (build_from_extract(each, BuildOptions()) for each in (tmp_path, sample_zip()))
    pd.testing.assert_frame_equal(plain.table.keys, omop.table.keys)
    assert f"up to {plain.report.computed} of the {plain.report.features} features" in SPECIFICATION
    given = plain.table.values.dropna(axis="columns", how="all")
    pd.testing.assert_frame_equal(given, omop.table.values[given.columns])
