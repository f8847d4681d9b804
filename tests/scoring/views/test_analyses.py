import csv
import io

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from playwright.sync_api import expect

from asthma_portal.files.models import StoredFile
from asthma_portal.programs.models import Program, Role
from cohorts.actions import store_cohort
from cohorts.tables import from_frame
from rules.thresholds import Overrides
from scoring.actions.analyses import start_analysis
from scoring.evaluation import SUMMARY
from scoring.models import Analysis, Part
from scoring.settings.analysis import ModelSettings, Settings
from tests.examples import COLUMNS, example_frame, example_table

DEFAULTS = {"top_features": 50, "outcome_months": 12, "seed": 0, "workers": 1}


def url(name, *args, program="asthma"):
    return reverse(f"scoring:{name}", args=[program, *args])


@pytest.fixture
def client(client_for, admin):
    return client_for(admin)


def test_the_form_gives_every_setting(client, cohort):
    typed = {"max_items": 3, "min_commonality": "0.7", "min_count": 8, "min_confidence": "55"}
    typed |= {"tau": "0", "paper": "on", "sample_rows": 500, "top_features": "", "workers": 2}

    response = client.post(url("start"), DEFAULTS | typed | {"cohort": cohort.pk}, follow=True)

    analysis = Analysis.objects.get()
    limits = Overrides(max_items=3, min_commonality=0.007, min_count=8, min_confidence=0.55, tau=0)
    model = ModelSettings(top_features=None)
    assert analysis.settings == Settings(
        model=model, thresholds=limits, paper=True, sample_rows=500
    )
    assert analysis.workers == 2
    assert "commonality 0.7%, count 8, confidence 55%, tau 0, a sample of 500" in response.text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"min_confidence": "150"}, "less than or equal to 100"),
        ({"tau": "nan"}, "Enter a number"),
        ({"outcome_months": 999}, "between 0 and 120 months"),
        ({"cohort": "0"}, "Select a valid choice"),
    ],
)
def test_a_bad_setting_is_named_and_starts_nothing(client, cohort, typed, message):
    assert message in client.post(url("start"), DEFAULTS | {"cohort": cohort.pk} | typed).text
    assert not Analysis.objects.exists()


def test_a_cohort_with_no_poor_outcome_is_refused_and_no_other_stands_in(client, cohort, admin):
    table = example_table().take(~example_table().outcome)
    quiet = store_cohort(table=table, name="Quiet", program=cohort.program, by=admin)

    opened = client.get(url("start"), {"cohort": quiet.pk}).text
    posted = client.post(url("start"), DEFAULTS | {"cohort": quiet.pk}).text

    for page in (opened, posted):
        assert f'value="{quiet.pk}" selected' in page
        assert "no row has a poor outcome" in page
    assert not Analysis.objects.exists()
    assert f'value="{cohort.pk}" selected' in client.get(url("start")).text
    assert client.get(url("start"), {"cohort": "gone"}).status_code == 404


def test_remining_keeps_the_model_of_an_older_version(client, analysis):
    analysis.outputs.update(made_by="")
    client.post(url("remine", analysis.pk), {"workers": 1})
    assert Analysis.objects.first() != analysis
    assert Analysis.objects.first().files()[Part.MODEL] == analysis.files()[Part.MODEL]


def test_an_admin_keeps_a_left_out_column_without_another_upload(
    page_for, admin, program, run_jobs, check_axe
):
    frame = example_frame(1_200)
    frame["next_stay_days"] = frame["bmi"].round().where(frame["hospital_visit"].fillna(0) == 1)
    cohort = store_cohort(table=from_frame(frame, COLUMNS), name="Leaky", program=program, by=admin)
    first = start_analysis(cohort=cohort, by=admin)
    run_jobs()
    page = page_for(admin)
    page.goto(first.get_absolute_url())
    expect(page.get_by_text("so it was left out. It is filled in")).to_be_visible()
    check_axe(page)

    page.get_by_role("link", name="Keep a column").click()
    page.get_by_role("button", name="Analyze again").click()
    expect(page.get_by_text("Check a column to keep.")).to_be_visible()
    check_axe(page)
    page.get_by_label("next_stay_days").check()
    page.get_by_role("button", name="Analyze again").dblclick()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    expect(page.get_by_text("was kept by choice")).to_be_visible()
    assert Analysis.objects.first().evaluation().model.top_features[0].name == "next_stay_days"


def test_another_programs_admin_reaches_neither_cohort_nor_analysis(analysis, member, client_for):
    other = Program.objects.create(name="Other", slug="other")
    client = client_for(member("stranger", Role.ADMIN, program=other))

    client.post(url("start", program="other"), DEFAULTS | {"cohort": analysis.cohort_id})

    for name, *args in (["analysis"], ["remine"], ["keep"], ["delete"], ["download", "rules.csv"]):
        assert client.post(url(name, analysis.pk, *args, program="other")).status_code == 404
    assert list(Analysis.objects.all()) == [analysis]


def test_downloads_agree_with_the_page_and_list_no_patient(client, analysis):
    def download(name):
        return client.get(url("download", analysis.pk, name))

    rules = list(csv.DictReader(io.StringIO(download("rules.csv").content.decode("utf-8-sig"))))

    assert len(rules) == analysis.headline["rules"] > 0
    assert SUMMARY.from_json(download("summary.json").content) == analysis.evaluation()
    assert download("report.html")["Content-Disposition"].startswith("attachment")
    assert download("ranking.parquet").status_code == download("worklist.csv").status_code == 404


def test_a_damaged_summary_is_named_on_a_page_that_can_still_delete(client, analysis):
    default_storage.delete(analysis.files()[Part.SUMMARY].key)
    StoredFile.objects.filter(name=Part.SUMMARY).update(sha256="")
    page = client.get(url("analysis", analysis.pk)).text
    assert "summary.json is missing" in page
    assert url("delete", analysis.pk) in page


def test_the_list_takes_the_same_queries_however_long(
    client, cohort, admin, django_assert_max_num_queries
):
    for _ in range(12):
        start_analysis(cohort=cohort, by=admin)
    with django_assert_max_num_queries(11):
        assert client.get(url("analyses")).text.count(">Waiting<") == 12


def test_an_admin_starts_reads_remines_and_deletes(
    page_for, admin, cohort, run_jobs, check_axe, screenshot
):
    page = page_for(admin)
    page.goto(url("analyses"))
    page.get_by_role("link", name="New analysis").click()
    page.get_by_text("the defaults suit most tables").click()
    check_axe(page)
    page.get_by_role("button", name="Start the analysis").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    check_axe(page)

    run_jobs()
    expect(page.get_by_role("heading", name="ROC curve")).to_be_visible()
    check_axe(page)
    screenshot(page, "analysis")

    page.get_by_role("link", name="Re-mine").click()
    page.get_by_text("Technical thresholds").click()
    page.get_by_label("Tau").fill("0.2")
    check_axe(page)
    screenshot(page, "remine")
    page.get_by_role("button", name="Re-mine").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    expect(page.get_by_role("rowheader", name="0.2 (used)")).to_be_visible()

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("row")).to_have_count(2)
    check_axe(page)


def test_the_printable_report_passes_axe(client, analysis, open_page, check_axe):
    page = open_page("about:blank")
    page.set_content(client.get(url("download", analysis.pk, "report.html")).text)
    check_axe(page)
