"""From a refused build to the mapping, and on to builds, refreshes and the commands."""

import io
import re
import zipfile
from argparse import ArgumentParser

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from asthma_portal.audit.models import AuditEvent
from asthma_portal.errors import InputError
from care.building.remapping import about_mapping
from cohorts.commands import omop_cohort
from cohorts.from_records.actions import import_extract
from cohorts.mapping.actions import map_codes
from cohorts.models import CodeMapping, Cohort
from cohorts.records.options import BuildOptions
from tests.cohorts.omop.extracts import END, Extract

PAGE, WARD = "/asthma/cohorts/mapping/", 'Ward <b>9</b> "east"'


def with_a_local_ward():
    extract = Extract()
    for person in range(4):
        chart = extract.with_asthma(person).drug("2020-06-01", "M17")
        chart.visit("2021-12-31", 0, "J45.901", visit_source_value=WARD)
    return extract


def test_a_refused_build_leads_to_the_mapping_and_then_to_a_cohort(
    page_for, client_for, admin, run_jobs, check_axe
):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for table, frame in with_a_local_ward().frames().items():
            archive.writestr(f"{table}.csv", frame.to_csv(index=False))
    client, file = client_for(admin), SimpleUploadedFile("extract.zip", data.getvalue())
    upload = client.post("/asthma/cohorts/extracts/new/", {"file": file}).url
    client.post(upload, {"outcome_diagnosis": "principal"})
    run_jobs()
    page = page_for(admin)
    page.goto(upload)
    expect(page.get_by_role("alert")).to_contain_text(f"not recognized: {WARD} (4).")
    page.get_by_role("link", name="map your codes").click()
    page.get_by_label(f"Map {WARD} to").select_option(label="ED visit")
    page.get_by_role("button", name="Save the mapping").dblclick()
    expect(page.get_by_role("region", name="Mapped by your site")).to_contain_text(WARD)
    check_axe(page)
    page.get_by_role("link", name="build again from the same zip").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Build again").click()
    run_jobs()
    assert Cohort.objects.get().events == 4
    assert AuditEvent.objects.filter(event="cohorts.mapped_code").count() == 1
    assert "refused" not in client.get(PAGE).text


def test_a_mapping_holds_for_later_builds_and_a_change_is_shown(
    program, admin, client_for, tmp_path, capsys
):
    source, client = with_a_local_ward().write(tmp_path / "extract"), client_for(admin)
    who = {"program": program, "by": admin}

    def build(like=None):
        options = like.report.options if like else BuildOptions(extract_end=END)
        return import_extract(source=source, options=options, name="Extract", **who)

    with pytest.raises(InputError, match="Code mapping"):
        build()
    assert "run the refresh or" in client.get(PAGE).text
    map_codes(kind="visit", meanings={WARD: "stay"}, **who)
    first = build()
    drugs = client.get(PAGE, {"kind": "drug"}).text
    assert 'name="code:M17"' in drugs
    assert "As the extract marks it" in drugs
    page = client.post(f"{PAGE}?kind=drug", {"code:M17": "saba"}, follow=True).text
    assert "was built before 1 change to the mapping" in page
    assert "mapping of 1 code has changed" in client.get(first.get_absolute_url()).text
    second = build(like=first)
    assert second.table().values["saba_orders"].sum() == 4
    assert "was built before" not in client.get(PAGE).text
    assert "the mapping of 1 code: M17." in next(about_mapping(first, second))
    assert not list(about_mapping(second, second))

    file = tmp_path / "mapping.csv"
    file.write_bytes(b"".join(client.get("/asthma/cohorts/mapping.csv").streaming_content))
    omop_cohort.add_arguments(parser := ArgumentParser())
    omop_cohort.run(
        parser.parse_args([str(source), f"--out={tmp_path}/t.csv", f"--mapping={file}"])
    )
    printed = capsys.readouterr().out
    assert "Poor outcomes: 4 of 4" in printed
    assert "Drugs: 4 of 4 records recognized" in printed


def test_two_admins_keep_each_others_work(program, admin, client_for):
    client, who = client_for(admin), {"program": program, "by": admin, "kind": "visit"}
    map_codes(meanings={"A": "ed", "B": "ed", "C": "ed"}, **who)
    seen = re.search(r'name="seen" value="([^"]+)"', client.get(PAGE).text)[1]
    shown = {"seen": seen, "code:A": "ed", "code:B": "ed", "code:C": "ed"}
    map_codes(meanings={"A": "stay", "B": "", "D": "none"}, **who)
    clash = client.post(PAGE, shown | {"code:A": "urgent", "code:C": ""})
    assert "This was changed to “Hospital stay”" in clash.text
    assert "C" in CodeMapping.objects.meanings(program, "visit")
    client.post(PAGE, shown | {"code:C": "", "other_code": " E  1 ", "other_meaning": "urgent"})
    assert CodeMapping.objects.meanings(program, "visit") == {
        "A": "stay",
        "D": "none",
        "E 1": "urgent",
    }
    assert AuditEvent.objects.filter(event="cohorts.unmapped_code").count() == 2


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"other_code": "X"}, "Choose what this code means."),
        ({"other_meaning": "ed"}, "Type the code."),
        ({"code:X": "saba"}, "Select a valid choice."),
    ],
)
def test_half_a_mapping_is_not_saved(admin, client_for, sent, cause):
    assert cause in client_for(admin).post(PAGE, sent).text
    assert not CodeMapping.objects.exists()
    assert client_for(admin).get(PAGE, {"kind": "ward"}).status_code == 404
