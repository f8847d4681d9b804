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
from cohorts.source_kinds import PLAIN
from cohorts.sources import recognize
from tests.cohorts.omop.extracts import ED, Extract

NEW = "/asthma/cohorts/extracts/new/"


def zip_of(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def zipped(day="2021-12-31", marked=True):
    extract = Extract()
    extract.with_asthma(1).visit(day, ED, "J45.901")
    extract.with_asthma(2)
    left_out = [] if marked else ["condition_status_concept_id"]
    frames = extract.frames().items()
    kept = {table: frame.drop(columns=left_out, errors="ignore") for table, frame in frames}
    return zip_of({f"{table}.csv": frame.to_csv(index=False) for table, frame in kept.items()})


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


@pytest.mark.parametrize(
    ("names", "words", "own"),
    [
        ("Patient.ndjson", "a FHIR export", {"mrn_system", "time_zone"}),
        ("eligibility.csv medical_claim.csv", "claims", {"date_order", "run_out_days"}),
        ("patients.csv visits.csv diagnoses.csv", "plain files", {"date_order"}),
    ],
)
def test_the_page_names_the_kind_and_asks_only_its_options(client_for, admin, names, words, own):
    file = SimpleUploadedFile("a.zip", zip_of(dict.fromkeys(names.split(), "not read yet")))
    page = client_for(admin).post(NEW, {"file": file}, follow=True)
    assert f"This zip holds <strong>{words}</strong>" in page.text
    shared = {"outcome_diagnosis", "extract_end", "index_date", "first_year", "accept_unclear"}
    assert set(page.context["form"].fields) == shared | own


@pytest.mark.parametrize(
    ("data", "cause"),
    [(zip_of({"notes.txt": "a"}), "No records were found"), (b"a,b", "not a folder or a readable")],
    ids=["no records", "no zip"],
)
def test_a_file_of_no_kind_is_refused_at_once(client_for, admin, data, cause):
    assert cause in client_for(admin).post(NEW, {"file": SimpleUploadedFile("a.zip", data)}).text
    assert not StoredFile.objects.exists()


def test_a_time_zone_must_exist(send):
    page = send(zip_of({"Patient.ndjson": "{}"}), time_zone="Denver")
    assert "Build the cohort" in page.text
    assert not Job.objects.exists()


def test_the_sample_is_plain_files(client_for, admin):
    data = b"".join(client_for(admin).get("/asthma/cohorts/sample-records.zip"))
    assert recognize(data) == PLAIN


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
