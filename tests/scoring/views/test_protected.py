"""Letting a protected column into the model, on the page."""

from dataclasses import replace

from playwright.sync_api import expect

from asthma_portal.audit.models import AuditEvent
from cohorts.actions import store_cohort
from cohorts.tables import from_frame
from scoring.actions.analyses import AnalysisEvent, start_analysis
from scoring.models import Analysis
from tests.examples import COLUMNS, example_frame


def test_an_admin_lets_a_column_in_with_a_reason(page_for, admin, program, run_jobs, check_axe):
    table = from_frame(example_frame(1_200), replace(COLUMNS, protected=("race",)))
    cohort = store_cohort(table=table, name="Clinic", program=program, by=admin)
    first = start_analysis(cohort=cohort, by=admin)
    run_jobs()
    assert "race" not in first.risk_model().forest.encoding.names
    page = page_for(admin)
    page.goto(first.get_absolute_url() + "protected/")
    expect(page.get_by_role("columnheader", name="AUC without")).to_be_visible()
    page.get_by_role("button", name="Analyze again").click()
    expect(page.get_by_text("Check a column to let in.")).to_be_visible()
    page.get_by_role("checkbox", name="race").check()
    page.get_by_role("button", name="Analyze again").click()
    expect(page.get_by_text("Say why the model should learn")).to_be_visible()
    check_axe(page)

    page.get_by_label("Reason").fill("<b>Agreed</b> by the committee.")
    page.get_by_role("button", name="Analyze again").dblclick()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    said = "Let into the model: race. The reason given: “<b>Agreed</b> by the committee.”"
    expect(page.get_by_text(said)).to_be_visible()
    page.get_by_role("link", name="Model card").first.click()
    expect(page.get_by_text(said)).to_be_visible()
    assert "race" in Analysis.objects.first().risk_model().forest.encoding.names
    line = AuditEvent.objects.get(event=AnalysisEvent.LET_IN)
    assert line.details == {"columns": "race", "reason": "<b>Agreed</b> by the committee."}
    page.get_by_role("link", name="Re-mine").click()
    expect(page.get_by_label("Tau")).to_be_hidden()
    page.get_by_text("Technical thresholds").click()
    expect(page.get_by_label("Tau")).to_be_visible()
