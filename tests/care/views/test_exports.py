"""A long list is exported by a job, for one member and for a while."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from asthma_portal.audit.models import AuditEvent
from asthma_portal.jobs.models import Job
from care.actions.exports import discard_expired_exports
from care.actions.tasks import add_note
from care.models import ExportFile, Worklist
from care.views import exports
from cohorts.tables.files.opening import read_sheet

EXPORT = "/asthma/worklist/export/"


@pytest.fixture
def order(worklist, manager, client_for, monkeypatch):
    def send(**query):
        monkeypatch.setattr(exports, "MOST_AT_ONCE", 50)
        return client_for(manager).post(EXPORT, query).url

    return send


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_the_job_writes_what_one_click_would(
    order, entry_at, manager, client_for, run_jobs, monkeypatch, format
):
    add_note(entry=entry_at(3), by=manager, note="Called.")
    client, query = client_for(manager), {"view": "flagged", "sort": "-name", "format": format}
    at_once = client.post(EXPORT, query)
    monkeypatch.setattr("care.worklist.export.KEYS_PER_QUERY", 30)
    page = order(**query)
    assert "Waiting for a worker" in client.get(page).text
    assert client.post(page).status_code == 404
    run_jobs()
    assert "Export of 100 patients" in client.get(page).text
    later = client.post(page)
    assert read_sheet(later.getvalue()).cells == read_sheet(at_once.content).cells
    for header in ("Content-Disposition", "Content-Type"):
        assert later[header] == at_once[header]
    lines = AuditEvent.objects.filter(by=manager).order_by("pk").values_list("event", flat=True)
    assert list(lines)[-3:] == ["care.exported", "care.exported", "care.downloaded"]


@pytest.mark.parametrize("ending", ["time", "deleted cohort"])
def test_it_is_one_members_until_it_expires(
    order, manager, colleague, client_for, run_jobs, django_capture_on_commit_callbacks, ending
):
    page = order(view="flagged")
    run_jobs()
    discard_expired_exports()
    key = ExportFile.objects.get().file.key
    assert client_for(colleague).post(page).status_code == 404
    if ending == "time":
        Job.objects.update(ended_at=timezone.now() - timedelta(hours=2))
    else:
        Worklist.objects.update(has_details=False)
    assert "This export is not available" in client_for(manager).post(page).text
    with django_capture_on_commit_callbacks(execute=True):
        discard_expired_exports()
    assert not ExportFile.objects.exists()
    assert not default_storage.exists(key)


def test_a_list_that_is_cleared_away_first_is_not_exported(order, entry_at, run_jobs):
    order(view="flagged")
    entry_at(1).delete()
    [job] = run_jobs()
    assert "that list has been replaced" in job.reason
