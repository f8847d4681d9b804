"""From a file to a cohort, through the pages and the jobs."""

import errno
import gzip
import io
from datetime import date, timedelta

import pandas as pd
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from asthma_portal.audit.models import AuditEvent
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.actions import cancel, retry
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import Program, Role
from cohorts import sample
from cohorts.models import Cohort, Upload
from cohorts.tables.cells import limits
from cohorts.uploads.actions import discard_abandoned, upload_table

TABLE = b"""patient_id,year,age,hour,phone,status
007,2023,34,9,555-0100,well
7,2023,refused,99,555-0101,admitted
8,2024,51,14,555-0102,
"""
CHOICES = {"id": "0", "period": "1", "outcome": "5", "poor": "1", "use-4": "detail"}
SETTLED = CHOICES | {"missing-2": "refused", "missing-3": "99; unknown"}


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


@pytest.fixture
def client(client_for, admin):
    return client_for(admin)


@pytest.fixture
def commit(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.fixture
def upload(client, program, run_jobs, commit):
    def send(data=TABLE, **fields):
        fields["file"] = SimpleUploadedFile("export.csv", data)
        response = client.post(reverse("cohorts:upload", args=[program.slug]), fields)
        with commit():
            run_jobs()
        return response.url

    return send


@pytest.fixture
def choose(client, run_jobs, commit):
    def post(url, choices):
        client.post(url, choices)
        with commit():
            run_jobs()
        return client.get(url, follow=True)

    return post


def on_disk(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_preview_lists_problems_by_row_and_column(client, upload):
    page = client.get(upload())
    [(problem, row)] = page.context["problems"]
    assert (problem.column, problem.row, row.at) == ("age", 3, "2")
    assert "&quot;refused&quot; is not an age" in page.text


def test_an_import_keeps_the_cohort_and_nothing_of_the_file(upload, choose, tmp_path):
    page = choose(upload(name="Spring", as_of="2024-06-30"), SETTLED)
    cohort = Cohort.objects.get()
    assert page.redirect_chain == [(cohort.get_absolute_url(), 302)]
    assert (cohort.name, cohort.as_of) == ("Spring", date(2024, 6, 30))
    table = cohort.table()
    assert table.ids == ["007", "7", "8"]
    assert table.keys["outcome"].tolist() == [0, 1, -1]
    assert table.values.fillna(-1).to_dict("list") == {"age": [34, -1, 51], "hour": [9, -1, 14]}
    assert list(table.details) == ["phone"]
    assert list(StoredFile.objects.all()) == [cohort.file]
    assert len(on_disk(tmp_path)) == 1
    assert Upload.objects.get().preview_json == ""


def test_a_failed_import_makes_no_cohort_and_can_be_corrected(upload, choose, tmp_path):
    url = upload()
    page = choose(url, CHOICES)
    assert not Cohort.objects.exists()
    assert len(on_disk(tmp_path)) == 1
    assert page.context["preview"].columns.positive == ("admitted",)
    assert 'column "age", row 3' in Job.objects.first().reason
    choose(url, SETTLED)
    assert Cohort.objects.get().events == 1


def test_no_cell_reaches_the_jobs_or_the_audit_log(upload, choose):
    choose(upload(), CHOICES)
    assert "refused" not in str([*Job.objects.values(), *AuditEvent.objects.values()])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": ""}, "Choose the column that holds the patient ID."),
        ({"id": "99"}, "Choose the column that holds the patient ID."),
        ({"poor": ""}, "Choose the values that are a poor outcome."),
        ({"period": "0"}, '"patient_id" cannot be both the ID and the period.'),
    ],
)
def test_open_choices_are_refused_without_a_job(client, upload, change, message):
    page = client.post(upload(), SETTLED | change)
    assert [problem.text for problem, _ in page.context["problems"]] == [message]
    assert 'value="99; unknown"' in page.text
    assert Job.objects.count() == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\n\n", "This file is empty."),
        (gzip.compress(TABLE)[:-20], "damaged, cut short"),
        (b"age,age\n2,3\n", "2 columns are named"),
        (b"\x89PNG\0\0\x81\x8d\x90", "not a table"),
    ],
)
def test_an_unreadable_file_is_named_and_deleted(client, upload, tmp_path, data, cause):
    assert cause in client.get(upload(data)).text
    assert not StoredFile.objects.exists()
    assert not on_disk(tmp_path)


def test_a_file_past_the_limit_is_refused_by_the_form(client, program, monkeypatch):
    monkeypatch.setattr(limits, "MB", 0.01)
    file = SimpleUploadedFile("export.csv", TABLE)
    page = client.post(reverse("cohorts:upload", args=[program.slug]), {"file": file})
    assert "past the limit of 2,000 MB" in page.text
    assert not Upload.objects.exists()


def test_a_full_disk_leaves_no_cohort_and_a_retry_makes_one(
    client, upload, run_jobs, admin, monkeypatch
):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    url = upload()
    client.post(url, SETTLED)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):  # noqa: PT012
        patch.setattr(default_storage, "save", full)
        run_jobs()
    assert not Cohort.objects.exists()
    assert "The disk is full" in client.get(url).text
    retry(job=Job.objects.first(), by=admin)
    run_jobs()
    assert Cohort.objects.count() == 1


def test_a_double_click_and_a_retry_of_an_older_job_make_one_cohort(
    client, upload, run_jobs, admin
):
    url = upload()
    client.post(url, SETTLED)
    older = Job.objects.first()
    cancel(job=older, by=admin)
    client.post(url, SETTLED)
    client.post(url, SETTLED)
    retry(job=older, by=admin)
    assert [job.status for job in run_jobs()] == ["failed", "finished"]
    assert Cohort.objects.count() == 1


def test_choices_are_remembered_for_the_next_file(client, upload, choose):
    choose(upload(), SETTLED | {"kind-3": "category"})
    respelled = TABLE.replace(b"patient_id", b"Patient ID").replace(b"hour", b"HOUR")
    seen = client.get(upload(respelled)).context["preview"]
    assert (seen.columns.id, seen.columns.positive) == ("Patient ID", ("admitted",))
    assert seen.columns.category == ("HOUR",)
    assert seen.columns.missing == {"age": ("refused",), "HOUR": ("99", "unknown")}
    assert not seen.problems


def test_a_table_of_current_patients_does_not_make_the_outcome_forgotten(client, upload, choose):
    choose(upload(), SETTLED)
    current = b"\n".join(line.rpartition(b",")[0] for line in TABLE.splitlines())
    page = choose(upload(current), SETTLED | {"outcome": "", "missing-3": ""})
    assert Cohort.objects.first().current == 3
    assert "Start an analysis" not in page.text
    assert client.get(upload()).context["preview"].columns.outcome == "status"


def test_the_sample_needs_no_choices_and_takes_its_dictionary(client, program, upload):
    data = b"".join(client.get(reverse("cohorts:sample", args=[program.slug])))
    words = SimpleUploadedFile("words.csv", sample.dictionary())
    seen = client.get(upload(data, dictionary=words)).context["preview"]
    columns = seen.columns
    assert (columns.id, columns.period, columns.age) == ("patient_id", "year", "age")
    assert (columns.outcome, columns.positive) == ("hospital_visit_next_year", ("1",))
    assert (columns.detail, columns.protected, seen.problems) == (("name",), ("sex",), ())
    assert columns.wording["lowest_spo2"].unit == "%"


def test_an_abandoned_upload_is_deleted_after_a_day(upload, commit, tmp_path):
    upload(dictionary=SimpleUploadedFile("words.csv", sample.dictionary()))
    old = Upload.objects.get()
    Upload.objects.update(created_at=old.created_at - timedelta(hours=25))
    recent = upload()
    with commit():
        discard_abandoned()
    assert [each.get_absolute_url() for each in Upload.objects.all()] == [recent]
    assert len(on_disk(tmp_path)) == StoredFile.objects.count() == 1


def test_discarding_an_upload_cancels_its_import(client, upload, run_jobs, commit, tmp_path):
    url = upload()
    client.post(url, SETTLED)
    with commit():
        client.post(f"{url}discard/")
    assert run_jobs() == []
    assert not on_disk(tmp_path)
    assert client.get(url).status_code == 404


def test_another_programs_admin_cannot_reach_an_upload(upload, member, client_for):
    url = upload()
    other = member("other", Role.ADMIN, program=Program.objects.create(name="COPD", slug="copd"))
    assert client_for(other).get(url.replace("/asthma/", "/copd/")).status_code == 404


def test_markup_in_a_file_stays_text(client, upload, choose):
    url = upload(b"id,<script>a</script>,y\n<script>b,<script>c,<script>d\n2,x,no\n")
    pages = [client.get(url), client.get(f"{url}outcome/?outcome=2")]
    pages.append(choose(url, {"id": "0", "outcome": "2", "poor": "0"}))
    for page in pages:
        assert "&lt;script&gt;" in page.text
        assert "<script>" not in page.text


def counts_table(*cells):
    rows = (f"p{at},{at % 2},{at % 7},{cell}" for at, cell in enumerate(cells))
    return "\n".join(["id,outcome,visits,fills", *rows]).encode()


COUNTS = {"id": "0", "outcome": "1", "poor": "1"}


def test_the_count_of_problems_is_true_and_the_download_lists_each_row(client, upload):
    url = upload(counts_table(*(f"{at}?" for at in range(150)), "x", "x", *"012" * 200))
    assert "152 problems to settle" in client.get(url).text
    lines = b"".join(client.get(f"{url}problems.csv")).decode().splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [[str(n), "fills"] for n in range(2, 154)]


def test_every_look_at_an_uploads_cells_is_audited(client, upload):
    url, unreadable = upload(), upload(b"id,age\n1,2\n3,4\n5,6,Ana\n")
    before = AuditEvent.objects.count()
    for address in (url, f"{url}outcome/?outcome=4", unreadable, f"{url}problems.csv"):
        client.get(address)
    events = list(AuditEvent.objects.order_by("pk").values_list("event", flat=True))[before:]
    assert events == [*["cohorts.previewed"] * 3, "cohorts.downloaded_problems"]


def test_the_preview_names_typos_in_the_outcome_that_it_proposes(client, upload):
    page = client.get(upload(counts_table(*"012" * 5) + b"\nq,Yse,1,1\n"))
    assert page.context["preview"].columns.positive == ("1",)
    assert [(each.column, each.row) for each, _ in page.context["problems"]] == [("outcome", 17)]


@pytest.mark.parametrize(("cells", "kind"), [("012", "number"), ("abc", "category")])
def test_a_blank_column_leaves_its_kind_to_the_next_file(client, upload, choose, cells, kind):
    choose(upload(counts_table("", "", "")), COUNTS | {"kind-3": "category"})
    page = client.get(upload(counts_table(*cells)))
    assert (page.context["rows"][3].kind, page.context["problems"]) == (kind, [])


def test_an_ignored_column_is_not_stored_though_it_is_ticked_as_a_subgroup(upload, choose):
    choose(upload(counts_table(*"abc")), COUNTS | {"use-3": "ignore", "subgroup-3": "on"})
    table = Cohort.objects.get().table()
    assert ([*table.values, *table.details], table.layout.notices) == (["visits"], ())


def test_na_can_be_kept_and_stays_so_past_a_file_without_it(client, upload, choose):
    with_na = counts_table("NA", "a", "b")
    choose(upload(with_na), COUNTS | {"na-3": "on"})
    assert Cohort.objects.get().table().values["fills"][0] == "NA"
    choose(upload(counts_table(*"abc")), COUNTS)
    assert client.get(upload(with_na)).context["rows"][3].keep_na


def test_a_date_before_the_rows_is_a_problem_that_the_page_can_settle(client, upload, choose):
    url = upload(as_of="2023-12-31")
    assert "&quot;2024&quot; begins after 2023-12-31" in client.get(url).text
    assert "the date of the data" in choose(url, SETTLED).text
    assert "This date is in the future" in client.post(url, SETTLED | {"as_of": "2999-01-01"}).text
    choose(url, SETTLED | {"as_of": "2024-05-01"})
    assert Cohort.objects.get().as_of == date(2024, 5, 1)


def test_another_sheet_can_be_chosen(client, upload, choose):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as book:
        for name, rows in (("Lookup", 9), ("Patients", 4)):
            frame = pd.read_csv(io.BytesIO(counts_table(*range(rows))))
            frame.to_excel(book, sheet_name=name, index=False)
    url = upload(file.getvalue())
    choose(f"{url}sheet/", {"sheet": "1"})
    assert "Another sheet was chosen" in client.post(url, COUNTS | {"read": "0"}, follow=True).text
    choose(url, COUNTS | {"read": "1"})
    assert Cohort.objects.get().rows == 4


def test_a_table_without_a_poor_outcome_is_told_so(upload, choose):
    page = choose(upload(b"id,outcome,age\na,0,5\nb,0,6\n"), {"id": "0", "outcome": "1"})
    assert "Every known outcome is &quot;0&quot;. Both poor and good are needed." in page.text


def test_a_disk_that_fills_during_an_upload_keeps_nothing(program, admin, monkeypatch):
    def full(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(default_storage, "save", full)
    with pytest.raises(OSError, match="No space"):
        upload_table(data=TABLE, name="Spring", program=program, by=admin)
    assert not Upload.objects.exists()
