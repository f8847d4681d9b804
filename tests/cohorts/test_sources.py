"""Telling the kinds of source apart, and the commands that take each."""

from importlib import import_module

import pytest

from asthma_portal import cli
from asthma_portal.errors import InputError
from cohorts.commands import building
from cohorts.records.options import site_options
from cohorts.source_kinds import CLAIMS, FHIR, OMOP, PLAIN
from cohorts.sources import recognize, require_no_records

FILES = {
    FHIR: "log.ndjson 001/Patient.000.ndjson.gz",
    CLAIMS: "seeds/eligibility.csv seeds/medical_claim.csv manifest.json",
    OMOP: "PERSON.csv visit_occurrence/part-0.parquet cdm.condition_occurrence.csv.gz",
    PLAIN: "Patients.xlsx visits.csv diagnoses.tsv",
}


@pytest.fixture
def folder_of(tmp_path):
    def make(names):
        for name in names.split():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text("not read here")
        return tmp_path

    return make


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        *((names, kind) for kind, names in FILES.items()),
        ("a.json b.json", FHIR),
        ("person.csv notes.json", OMOP),
    ],
)
def test_the_kind_is_told_by_the_names_of_its_files(folder_of, names, kind):
    assert recognize(folder_of(names)) == kind


def test_two_kinds_at_once_need_a_command_to_choose(folder_of):
    both = folder_of(f"{FILES[FHIR]} {FILES[PLAIN]}")
    assert (recognize(both, FHIR), recognize(both, OMOP)) == (FHIR, PLAIN)
    with pytest.raises(InputError, match="both a FHIR export and plain files"):
        recognize(both)


def test_the_parts_of_one_table_are_no_records(folder_of):
    folder = folder_of("patients/part-0.parquet _delta_log/0.json")
    require_no_records(folder)
    assert recognize(folder, OMOP) == PLAIN


@pytest.mark.parametrize(
    ("command", "kind", "said"),
    [
        ("omop_cohort", FHIR, "holds a FHIR export, not an OMOP extract. Give it to fhir_cohort"),
        ("fhir_cohort", CLAIMS, "Give it to claims_cohort"),
        ("claims_cohort", PLAIN, "Give it to omop_cohort"),
    ],
)
def test_a_command_names_the_right_one(folder_of, command, kind, said):
    args = cli.parser_for(command).parse_args([str(folder_of(FILES[kind])), "--out", "a.csv"])
    with pytest.raises(InputError, match=said):
        import_module(cli.COMMANDS[command][0]).run(args)


@pytest.mark.parametrize(
    ("kind", "option", "said"),
    [(FHIR, "--time-zone=Denver", "not a time zone"), (CLAIMS, "--run-out-days=-1", "from 0 to")],
)
def test_an_option_that_no_build_could_use_is_refused(kind, option, said):
    args = cli.parser_for(kind.command).parse_args(["x", "--out", "a.csv", option])
    with pytest.raises(InputError, match=said):
        building.run(kind, args)


@pytest.mark.parametrize(("given", "zone"), [("America/Denver",) * 2, ("UTC", None)])
def test_days_are_those_of_the_installations_zone_if_it_has_one(monkeypatch, given, zone):
    monkeypatch.setenv("TIME_ZONE", given)
    assert site_options().time_zone == zone
