"""From a FHIR zip to a patient's page, in a browser."""

import re
import shutil

from playwright.sync_api import expect

from care.models import Worklist
from cohorts.models import Cohort
from cohorts.synthetic.drawing import draw_records
from cohorts.synthetic.fhir import write_fhir
from curation.actions import edit_draft, publish
from rules.knowledge import with_suggestions
from tests.care.building.test_held_refresh import run_refresh
from tests.fixtures.analyses import finished_analysis


def test_a_value_opens_to_its_records(page_for, member, program, run_jobs, check_axe, tmp_path):
    records = draw_records(1_000, years=3, last_year=2025)
    write_fhir(tmp_path / "export", records)
    user = member("all", "admin", "clinician", "care_manager")
    page = page_for(user)
    page.goto("/asthma/cohorts/")
    page.get_by_role("link", name="Build from records").click()
    export = shutil.make_archive(tmp_path / "export", "zip", tmp_path / "export")
    page.get_by_label("Extract", exact=True).set_input_files(export)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("This zip holds a FHIR export.")).to_be_visible()
    check_axe(page)
    page.get_by_role("button", name="Build the cohort").dblclick()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    expect(page).to_have_url(re.compile(r"/cohorts/\d+/$"))
    expect(page.get_by_role("main")).to_contain_text("built from a FHIR export")
    expect(page.get_by_role("main")).not_to_contain_text("OMOP")

    binning = finished_analysis(Cohort.objects.get(), user, {}).rule_set().binning
    who = {"program": program, "by": user}
    edit_draft(change=lambda draft: with_suggestions(draft, binning), summary="Accepted", **who)
    publish(note="The first review.", **who)
    run_jobs()
    run_refresh(tmp_path / "export", "--fhir", "--time-zone", "America/Denver")
    assert Worklist.objects.live(program).cohort.report.options.time_zone == "America/Denver"
    entry = Worklist.objects.live(program).entries.get(rank=1)
    assert entry.patient.fhir_id
    page.goto("/asthma/worklist/")
    page.get_by_role("link", name=entry.name, exact=True).click()
    page.get_by_role("button", name="Records behind").first.click()
    expect(page.locator(".behind tbody tr").first).to_be_visible()
    check_axe(page)
