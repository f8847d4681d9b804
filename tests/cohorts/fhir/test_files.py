"""The forms that an export comes in, and those that are refused."""

import json
import zipfile
from codecs import BOM_UTF8
from datetime import date

import pytest
from fhirclient.models.fhirelementfactory import FHIRElementFactory

from asthma_portal.errors import InputError
from cohorts.extracts import members
from cohorts.fhir import files, loading
from cohorts.records.building.principal import PrincipalUnknown
from cohorts.records.options import BuildOptions
from cohorts.sources import build_from_extract
from cohorts.synthetic.drawing import draw_records
from cohorts.synthetic.fhir import write_fhir
from tests.cohorts.fhir.exports import (
    ASTHMA,
    Chart,
    bundle,
    concept,
    patient,
    read,
    resource,
    to,
    write,
)

VISITS = "SELECT id, day::TEXT FROM encounters JOIN persons USING (person) ORDER BY ALL"
SECRET = "Zebediah"
FULL = {"kind": "output", "complete": True, "filters": {"Patient": [], "Encounter": []}}
PROBLEM = resource("Condition", subject=to(patient("1")), recordedDate="2020-01-01")
SINCE = FULL | {"sinceResources": ["Encounter"]}


def visit(number, day, **elements):
    return resource("Encounter", subject=to(patient(number)), period={"start": day}, **elements)


def deletion(url):
    return resource("Bundle", entry=[{"request": {"method": "DELETE", "url": url}}])


def event(name, **detail):
    return {"eventId": name, "eventDetail": detail}


def download(kind, count):
    return [
        event("download_request", fileUrl=kind, resourceType=kind),
        event("download_complete", fileUrl=kind, resourceCount=count),
    ]


def outcome(severity):
    return resource("OperationOutcome", issue=[{"severity": severity, "diagnostics": SECRET}])


def refusal(source, **options):
    with pytest.raises(InputError) as raised:
        read(source, **options)
    assert SECRET not in str(raised.value)
    return str(raised.value)


@pytest.fixture
def export(tmp_path):
    write(tmp_path / "a.ndjson", patient("1"), visit("1", "2020-01-01"), PROBLEM)
    return tmp_path


def test_every_form_is_read_from_one_zip(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_BYTES", 1_000)
    folder, days = tmp_path / "export", [f"2020-01-0{at}" for at in range(1, 8)]
    write(folder / "Observation.ndjson.gz", patient("1"), "", visit("1", days[0]))
    write(folder / "lines.json", visit("1", days[1]), visit("1", days[2]), PROBLEM)
    pretty = json.dumps(bundle(bundle(visit("1", days[3]))), indent=2).replace("\n", "\r\n")
    (folder / "windows.JSON").write_bytes(BOM_UTF8 + pretty.encode())
    unnamed = {"resourceType": "Patient", "identifier": [{"value": "2"}]}
    entries = [
        {"fullUrl": "urn:uuid:a", "resource": unnamed},
        {"fullUrl": "urn:uuid:b", "resource": patient("3")},
        {"resource": visit("0", days[4]) | {"subject": {"reference": "urn:uuid:a"}}},
        {"resource": visit("0", days[5]) | {"subject": {"reference": "urn:uuid:b"}}},
    ]
    write(folder / "sub" / "transaction.json.gz", resource("Bundle", entry=entries))
    write(
        folder / "page1.json",
        bundle(visit("1", days[6]), type="searchset", link=[{"relation": "next"}]),
    )
    write(folder / "page2.json", bundle(visit("1", "2020-12", status="planned"), type="searchset"))
    write(folder / "other.jsonl", resource("Device"), outcome("warning"))
    write(folder / "settings.json", {"colour": "blue"})
    write(folder / "__MACOSX" / "._a.ndjson", "\0")
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder))
        link = zipfile.ZipInfo("link.ndjson")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "Observation.ndjson.gz")

    result, found = read((tmp_path / "export.zip").read_bytes(), VISITS)

    assert found == sorted(zip("1111231", days, strict=True))
    assert result.tables == {"Patient": 3, "Encounter": 7, "Condition": 1}
    assert 'not read: "Device".' in " ".join(result.notices)
    assert 'not read: "settings.json".' in " ".join(result.notices)


def test_a_smart_fetch_folder_is_read_as_it_stands(tmp_path):
    """A failed export, a full one that replaces it, and then only what changed."""
    failed, full, since = (tmp_path / f"{at}.2021-01-01" for at in ("001", "002", "010"))
    write(tmp_path / ".metadata", {"kind": "managed"})
    write(failed / ".metadata", FULL | {"complete": False})
    write(failed / "Encounter.001.ndjson.gz", visit("1", "2019-01-01"))
    write(failed / "error" / "OperationOutcome.001.ndjson.gz", outcome("error"))
    write(full / ".metadata", json.dumps(FULL, indent=2))
    write(full / "Patient.001.ndjson.gz", patient("1"), patient("2"), patient("3"))
    kept, moved, deleted, erred = (visit("1", f"2020-0{at}-01") for at in range(1, 5))
    left = [visit("2", "2020-05-01") for _ in range(20)]
    write(full / "Encounter.001.ndjson.gz", kept, moved, deleted, erred, *left)
    retried = event("download_error", fileUrl="Encounter")
    log = [event("kickoff"), event("status_error"), event("kickoff"), retried]
    write(full / "log.ndjson", *log, *download("Encounter", 24), event("export_complete"))
    write(full / "Condition.001.ndjson.gz", PROBLEM)
    write(since / ".metadata", SINCE)
    write(since / "Patient.001.ndjson.gz", patient("1"))
    changed = moved | {"period": {"start": "2020-02-02"}}, erred | {"status": "entered-in-error"}
    write(since / "Encounter.001.ndjson.gz", *changed)
    gone = deletion("Patient/f-2"), deletion(to(deleted)["reference"])
    write(since / "deleted" / "Bundle.001.ndjson.gz", *gone)
    write(
        since / "log.ndjson",
        event("kickoff", exportUrl="$export?_since=2021"),
        event("export_complete"),
    )
    for at, folder in enumerate((full, since), start=1):
        (tmp_path / f"Encounter.00{at}.ndjson.gz").symlink_to(folder / "Encounter.001.ndjson.gz")
    (tmp_path / "zipped copy.ndjson.gz").write_bytes(
        (full / "Encounter.001.ndjson.gz").read_bytes()
    )

    result, found = read(tmp_path, VISITS)

    assert found == [("1", "2020-01-01"), ("1", "2020-02-02")]
    assert result.tables["Patient"] == 1


def test_the_later_update_wins_wherever_it_is(export):
    first = visit("1", "2020-02-01", meta={"lastUpdated": "2021-01-01T09:00:00Z"})
    later = first | {"meta": {"lastUpdated": "2021-01-01T08:00:00-05:00"}}
    write(export / "b.ndjson", later | {"period": {"start": "2020-03-01"}}, first)
    assert read(export, VISITS)[1] == [("1", "2020-01-01"), ("1", "2020-03-01")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            f'{{"resourceType": "Patient", "name": [{{"family": "{SECRET}',
            "line 3: this is not valid JSON",
        ),
        (f"{SECRET},1980", "line 3: this is not valid JSON"),
        (f'{{"resourceType": "Device"}} {SECRET}', "line 3: this is not valid JSON"),
        ({"name": SECRET}, "line 3: this is not a FHIR resource"),
        ({"resourceType": f"{SECRET} Smith"}, "line 3: this is not a FHIR resource"),
        ([SECRET], "line 3: this is not a FHIR R4 resource. Expected `object`, got `array`"),
        (resource("Condition", subject=SECRET), "got `str` - at `$.subject`"),
        (patient("2", birthDate=SECRET), "line 3: birthDate is not a date"),
        (visit("1", "2020-02-30"), "line 3: period.start is not a date"),
        (visit("1", "03/04/2020"), "line 3: period.start is not a date"),
        (resource("ENCOUNTER"), "Invalid value 'ENCOUNTER' - at `$.resourceType`"),
        ({"resourceType": "Patient"}, "line 3: this Patient has neither"),
        (bundle(patient("2"), visit("2", "2020-13")), "line 3, entry 2: period.start"),
        (bundle(bundle(bundle(bundle()))), "Bundles are nested more than 3 deep"),
        pytest.param('{"a":' + "[" * 100_000, "line 3: the JSON is nested too deeply", id="deep"),
        pytest.param("\n" * 2_000, "over 1,000 blank lines", id="blank"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, line, cause):
    write(tmp_path / "sub" / "b.ndjson.gz", patient("1"), "", line)
    said = refusal(tmp_path)
    assert said.startswith("sub/b.ndjson.gz")
    assert cause in said


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (
            "b.json",
            b'\n{\n"resourceType": "Bundle",\n"entry": [}\n\n',
            "b.json, line 4: this is not valid",
        ),
        (
            "b.json",
            b'{\n"resourceType": "Bundle",\n"entry": [',
            "b.json, line 3: the JSON is cut short",
        ),
        ("b.ndjson", '{"resourceType":"Patient","id":"\xe9"}'.encode("cp1252"), "not UTF-8"),
        ("b.ndjson", '{"resourceType":"Patient"}'.encode("utf-16"), "not UTF-8"),
        ("b.ndjson.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\3\xab", "b.ndjson.gz is cut short"),
        ("b.ndjson.gz.tmp", b"", "b.ndjson.gz.tmp is unfinished"),
        (".metadata", b"[", ".metadata is not as smart-fetch writes it"),
    ],
)
def test_a_damaged_file_is_named(export, name, data, cause):
    (export / name).write_bytes(data)
    assert cause in refusal(export)


def test_limits(export, monkeypatch):
    monkeypatch.setattr(files, "LONGEST_MB", 1)
    for name, space in (("b.ndjson", " "), ("b.json", "\n")):
        path = write(export / name, "{" + space * 1_000_000 + "}")
        assert f"{name}, line 1: a line or a Bundle is past the limit of 1 MB" in refusal(export)
        path.unlink()
    monkeypatch.setattr(members, "UNPACKED_MB", 1)
    with zipfile.ZipFile(export / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.ndjson", "x" * 2_000_000)
    assert "1 MB when unpacked" in refusal(export / "big.zip")


KICKOFF, DONE = event("kickoff"), event("export_complete")


@pytest.mark.parametrize(
    ("name", "lines", "cause"),
    [
        (
            "manifest.json",
            [{"output": [{"type": "Encounter", "count": 2}]}],
            "lists 2 Encounter resources, and its folder has 1",
        ),
        ("manifest.json", [{"output": [{"type": "Encounter"}] * 2}], "lists 2 files of Encounter"),
        ("manifest.json", [{"output": [], "error": [{}]}], "lists 1 file of errors"),
        ("manifest.json", [{"output": [], "deleted": [{}]}], "lists 1 file of deletions"),
        ("manifest.json", [{"output": [], "request": "$export?_since=2020"}], "only what changed"),
        ("log.ndjson", [KICKOFF, DONE, KICKOFF], "it failed or did not finish"),
        ("log.ndjson", [KICKOFF, event("download_error", fileUrl="a"), DONE], "1 download failed"),
        ("log.ndjson", [KICKOFF, *download("Condition", 5), DONE], "lists 5 Condition resources"),
        (
            "log.ndjson",
            [event("manifest_complete", totalOutputFileCount=2), DONE],
            "lists 2 files,",
        ),
        ("log.ndjson", [event("status_complete", errorFileCount=1), DONE], "1 file of errors"),
        (
            "error/e.ndjson",
            [outcome("warning"), outcome("fatal")],
            "an error in error/e.ndjson, line 2",
        ),
        ("001.a/.metadata", [FULL | {"complete": False}], "smart-fetch did not finish 001.a"),
        (".metadata", [SINCE], "The Encounter export in this folder holds only what changed"),
        (
            "page.json",
            [bundle(patient("2"), type="searchset", link=[{"relation": "next"}])],
            "has a next page",
        ),
        ("a.ndjson", [visit("1", "2020"), PROBLEM], "It has no Patient resources"),
        ("a.ndjson", [patient("1"), visit("1", "2020")], "It has no Condition resources"),
        ("b.ndjson", [visit("2", "2020") for _ in range(3)], "to Patient, 3 lead to none"),
        ("a.ndjson", [], "no Patient and no Encounter"),
        ("Condition.002.ndjson", [], "There is Condition.002, but no Condition.001"),
        ("b.ndjson", [visit("2", "2020") for _ in range(10)], "to Patient, 10 lead to none"),
        (
            "b.ndjson",
            [resource("Condition", encounter={"reference": "Encounter/0"}) for _ in range(10)],
            "Add the missing Encounter files",
        ),
        (
            "b.ndjson",
            [visit("1", "2020", diagnosis=[{"condition": {"reference": "Condition/0"}}] * 10)],
            "Add the missing Condition files",
        ),
        (
            "b.ndjson",
            [
                resource("MedicationRequest", medicationReference={"reference": "Medication/0"})
                for _ in range(10)
            ],
            "Add the missing Medication files",
        ),
    ],
)
def test_a_partial_export_is_refused(export, name, lines, cause):
    write(export / name, *lines)
    said = refusal(export)
    assert said.startswith("The export is not whole.")
    assert cause in said


def test_a_link_to_a_missing_file_is_refused(export):
    (export / "b.ndjson").symlink_to(export / "001.a" / "b.ndjson")
    assert "b.ndjson: No such file" in refusal(export)


def test_a_manifest_holds_for_renamed_files_and_types_that_are_not_read(export):
    output = [
        {"type": "Patient"},
        {"type": "Encounter", "count": 1},
        {"type": "Device", "count": 9},
    ]
    write(export / "manifest.json", json.dumps({"output": output, "error": [{}]}, indent=2))
    write(export / "b.ndjson", outcome("information"))
    write(export / "c.ndjson", resource("Condition", encounter={"reference": "Encounter/0"}))
    [result] = read(export)
    assert result.notices == (
        "Of 1 Condition record with a reference to Encounter, 1 leads to none in the export.",
    )


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([patient("1", id="other")], "a.ndjson, line 1, and b.ndjson, line 1, are Patients with"),
        ([patient("2", id="f-1")], "the same resource ID for different patients"),
        (
            [patient("2"), visit("1", "2020", id="1"), visit("2", "2020", id="1")],
            "line 3, have the",
        ),
    ],
)
def test_two_people_are_never_taken_for_one(export, lines, cause):
    write(export / "b.ndjson", *lines)
    assert cause in refusal(export)


def test_record_numbers_and_details(export):
    old = {"type": concept("MR", "v2-0203"), "system": "urn:a", "value": "0", "use": "old"}
    epic = [{"type": {"text": "EPI"}, "value": "E2"}, {"system": "urn:other", "value": "x"}]
    ssn = [{"system": "http://hl7.org/fhir/sid/us-ssn", "value": "000-00-0000"}]
    phones = [
        {"system": "phone", "value": "555-0101", "period": {"end": "2001"}, "rank": 1},
        {"system": "phone", "value": "555-0102", "use": "work"},
        {"system": "phone", "value": "555-0103", "use": "mobile"},
        {"system": "email", "value": "test@example.org"},
    ]
    described = patient(
        "007",
        name=[{"use": "maiden", "family": "Old"}, {"given": ["Test", None], "family": "Patient"}],
        telecom=phones,
        address=[
            {"line": ["1 Test St"], "city": "Demo", "state": "UT", "postalCode": "00001-1234"}
        ],
        communication=[
            {"language": {"text": "English"}},
            {"language": {"text": "Spanish"}, "preferred": True},
        ],
        generalPractitioner=[{"reference": "Practitioner/1", "display": "Dr Demo"}],
    )
    described["identifier"].append(old)
    write(
        export / "b.ndjson", patient("2", identifier=epic), patient("3", identifier=ssn), described
    )
    write(export / "area_measures.csv", "zip,poverty", "00001,12")
    ids = "SELECT fhir_id, id, name FROM persons LEFT JOIN providers USING (provider) ORDER BY 1"

    result, found = read(export, ids)

    assert [each[1] for each in found] == ["007", "1", "f-2", "f-3"]
    assert found[0] == ("f-007", "007", "Dr Demo")
    assert (
        'FHIR ID: 2 of 4. Name the identifier that staff use (--mrn-system): "urn:mrn", "EPI"'
        in result.notices[0]
    )
    assert result.mrn_system is None
    assert result.details.loc["007"].to_list() == [
        *(
            "Test Patient",
            "555-0103",
            "test@example.org",
            "1 Test St, Demo, UT 00001-1234",
            "Spanish",
        )
    ]
    assert result.areas.loc["00001-1234", "area_poverty"] == 12
    assert read(export, ids, mrn_system="EPI")[1][2][1] == "E2"
    assert 'No Patient has an identifier of system or type "urn:x"' in refusal(
        export, mrn_system="urn:x"
    )


def test_with_no_zone_days_are_as_written_and_a_vague_one_does_not_move_the_end(tmp_path):
    times = "2020-01-01T03:00:00Z", "2020-03-01T03:00:00+00:00", "2020-06-01T23:00:00-05:00", "2020"
    other = patient("2", identifier=[{"type": {"text": "MRN"}, "system": "urn:b", "value": "2"}])
    write(
        tmp_path / "a.ndjson", patient("1"), other, PROBLEM, *(visit("1", each) for each in times)
    )
    result, found = read(tmp_path, VISITS)
    assert [day for _, day in found] == ["2020-01-01", "2020-03-01", "2020-06-01", "2020-06-01"]
    assert result.notices[0].startswith("Record numbers come from 2 systems.")
    assert result.notices[1].startswith("Times in UTC: 2.")


def test_an_export_that_marks_no_principal_diagnosis_stops_and_asks(tmp_path):
    chart = Chart([], "1", asthma=None)
    for day in ("2020-06-01", "2021-06-01"):
        chart.condition(ASTHMA, encounter=to(chart.visit(day, "EMER")))
    shot = {"vaccineCode": {"text": "Influenza vaccine"}, "occurrenceDateTime": "2020-06-01"}
    chart.add("Immunization", patient=to(chart.patient), **shot)
    write(tmp_path / "a.ndjson", *chart.export)
    with pytest.raises(PrincipalUnknown, match="No diagnosis in the extract is marked"):
        build_from_extract(tmp_path, BuildOptions())
    options = BuildOptions(outcome_diagnosis="any", extract_end=date(2021, 12, 31))
    built = build_from_extract(tmp_path, options)
    assert built.report.events == 1
    assert built.table.values["saba_orders"].isna().all()


def test_no_principal_diagnosis_is_needed_if_asthma_was_seen_only_in_clinics(tmp_path):
    chart = Chart([], "1", asthma=None)
    chart.condition(ASTHMA, encounter=to(chart.visit("2020-06-01", "AMB")))
    chart.condition("S93.409A", encounter=to(chart.visit("2021-12-31", "EMER")))
    write(tmp_path / "a.ndjson", *chart.export)
    assert build_from_extract(tmp_path, BuildOptions()).table.keys["outcome"].tolist() == [0]
    chart.condition(ASTHMA, encounter=to(chart.visit("2021-06-01", {"display": "Ward 9"})))
    write(tmp_path / "a.ndjson", *chart.export)
    with pytest.raises(InputError, match="No diagnosis in the extract is marked"):
        build_from_extract(tmp_path, BuildOptions())


def test_the_generator_writes_resources_that_an_r4_library_accepts(tmp_path):
    written = write_fhir(tmp_path, draw_records(5))
    lines = [line for path in tmp_path.glob("*.ndjson") for line in path.read_text().splitlines()]
    for each in map(json.loads, lines):
        made = FHIRElementFactory.instantiate(each["resourceType"], each)
        assert made.resource_type == each["resourceType"]
    assert sum(read(tmp_path)[0].tables.values()) == len(lines) == written
