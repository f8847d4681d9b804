"""From a zip to a cohort, through the page and its job."""

import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.models import Job
from cohorts.actions import delete_cohort
from cohorts.models import Cohort, Upload
from tests.cohorts.omop.extracts import ED, Extract

NEW = "/asthma/cohorts/extracts/new/"


def zipped(day="2021-12-31", marked=True):
    extract = Extract()
    extract.with_asthma(1).visit(day, ED, "J45.901")
    extract.with_asthma(2)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for table, frame in extract.frames().items():
            unmarked = frame.drop(columns="condition_status_concept_id", errors="ignore")
            archive.writestr(f"{table}.csv", (frame if marked else unmarked).to_csv(index=False))
    return data.getvalue()


@pytest.fixture
def send(client_for, admin, run_jobs):
    def post(data, **fields):
        client, file = client_for(admin), SimpleUploadedFile("extract.zip", data)
        url = client.post(NEW, {"file": file}).url
        client.post(url, {"outcome_diagnosis": "principal"} | fields)
        run_jobs()
        return client.get(url, follow=True)

    return post


def test_the_cohort_keeps_its_records_and_the_zip_goes(send, admin):
    page = send(zipped("2021-06-01"), extract_end="2021-12-31")
    assert "1 of 2 whose next year is covered" in page.text
    kept = {file.name for file in StoredFile.objects.all()}
    assert kept == {"cohort.parquet", "records.parquet", "happenings.parquet"}
    delete_cohort(cohort=Cohort.objects.get(), by=admin)
    assert not StoredFile.objects.exists()


def test_a_refusal_quotes_the_cell_on_the_page_and_not_in_the_job(send):
    page = send(zipped("<b>secret</b>"))
    assert "&quot;visit_start_date&quot;, row 3: &quot;&lt;b&gt;secret" in page.text
    job = Job.objects.get()
    assert job.status == Job.Status.FAILED
    assert "secret" not in job.message
    assert not Cohort.objects.exists()
    assert list(StoredFile.objects.all()) == [Upload.objects.get().file]


def test_an_admin_settles_the_outcome_without_uploading_again(page_for, admin, run_jobs, check_axe):
    page = page_for(admin)
    page.goto("/asthma/cohorts/")
    page.get_by_role("link", name="Build from records").click()
    check_axe(page)
    file = {"name": "extract.zip", "mimeType": "application/zip", "buffer": zipped(marked=False)}
    page.get_by_label("Extract", exact=True).set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("This zip holds an OMOP extract.")).to_be_visible()
    page.get_by_role("button", name="Build the cohort").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    expect(page.get_by_text("No diagnosis in the extract is marked as principal")).to_be_visible()
    check_axe(page)
    page.get_by_label("With any diagnosis of asthma").check()
    page.get_by_role("button", name="Build again").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    expect(page).to_have_url(re.compile(r"/cohorts/\d+/$"))
    expect(page.get_by_text("There are no drug records.")).to_be_visible()
    check_axe(page)
    page.goto(NEW)
    page.get_by_label("Extract", exact=True).set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_label("With any diagnosis of asthma")).to_be_checked()
