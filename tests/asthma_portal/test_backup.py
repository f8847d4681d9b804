import json
import zipfile

import pytest

from asthma_portal.jobs.models import Job
from asthma_portal.process.installation import checkout
from asthma_portal.programs.models import User
from care.models import Worklist
from tests.fixtures.installations import Installation, next_address

pytestmark = pytest.mark.django_db(transaction=True)
DELETE_THE_LOG = """
from django.db import connection
connection.cursor().execute("DELETE FROM audit_auditevent")
"""


@pytest.fixture
def backup(release, run_jobs, settings, tmp_path):
    """Of an installation with a cohort, an analysis, a release and a worklist."""
    run_jobs()
    assert Worklist.objects.live(release.program).entries.exists()
    Installation(settings.DATA_DIR).run("backup", tmp_path / "first.zip")
    return tmp_path / "first.zip"


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_backup_goes_through_postgresql_and_back_unchanged(backup, postgresql_url, tmp_path):
    larger = Installation(tmp_path / "larger", DATABASE_URL=postgresql_url)
    larger.run("restore", backup)
    larger.run("backup", tmp_path / "second.zip")
    smaller = Installation(tmp_path / "smaller")
    smaller.run("restore", tmp_path / "second.zip")
    smaller.run("backup", tmp_path / "third.zip")
    smaller.run("check_files")

    first, third = contents(backup), contents(tmp_path / "third.zip")
    assert first.keys() == third.keys()
    assert [name for name in first if rows(first, name) != rows(third, name)] == []
    assert larger.evaluate("print(User.objects.create_user('new').pk > 1)") == "True\n"


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_restore_takes_over_an_installation_that_was_only_started(database, tmp_path, request):
    url = request.getfixturevalue("postgresql_url") if database == "postgresql" else ""
    portal = Installation(tmp_path, DATABASE_URL=url)
    with portal.started("serve", "--port=0", "--no-workers") as server:
        next_address(server), next_address(server)
    assert "must be sent again" in portal.run("restore", checkout() / "tests/stored/0.1.0.zip")
    assert (
        portal.evaluate("print(Program.objects.get().slug, User.objects.count())") == "stored 1\n"
    )
    with pytest.raises(RuntimeError, match="append-only"):
        portal.evaluate(DELETE_THE_LOG)


def test_an_upgrade_takes_the_causes_out_of_old_job_messages(tmp_path):
    portal = Installation(tmp_path)
    portal.run("restore", checkout() / "tests/stored/0.1.0.zip")
    shown = portal.evaluate("j = Job.objects.get(status='failed'); print(j.message, '|', j.reason)")
    assert ["No cohort could be built" in text for text in shown.split("|")] == [False, True]


def test_a_restore_spares_an_admin_who_has_chosen_a_password(settings, tmp_path):
    portal = Installation(settings.DATA_DIR)
    portal.run("backup", tmp_path / "empty.zip")
    User.objects.create_superuser("admin", password="chosen")
    with pytest.raises(RuntimeError, match="not empty"):
        portal.run("restore", tmp_path / "empty.zip")


def test_a_restore_spares_the_database_of_another_django_project(tmp_path):
    portal = Installation(tmp_path)
    portal.evaluate(
        "from django.db.migrations.recorder import MigrationRecorder as Recorder\n"
        "from django.db import connection\n"
        "Recorder(connection).record_applied('shop', '0001_initial')"
    )
    with pytest.raises(RuntimeError, match="not empty"):
        portal.run("restore", checkout() / "tests/stored/0.1.0.zip")


def test_a_nul_that_sqlite_held_is_replaced_in_postgresql(
    admin, program, postgresql_url, settings, tmp_path
):
    User.objects.update(first_name="A\0\0na \\u0000 \\\0")
    Job.objects.create(program=program, by=admin, subject_id=1, stages=["B\0o"])
    Installation(settings.DATA_DIR).run("backup", tmp_path / "nul.zip")
    larger = Installation(tmp_path / "larger", DATABASE_URL=postgresql_url)
    assert "so 4 of them became" in larger.run("restore", tmp_path / "nul.zip")
    restored = larger.evaluate("print(User.objects.get().first_name, *Job.objects.get().stages)")
    assert restored == "A\ufffd\ufffdna \\u0000 \\\ufffd B\ufffdo\n"


def rows(files, name):
    """PostgreSQL does not keep the order of JSON keys."""
    return list(map(json.loads, files[name].splitlines())) if ".json" in name else files[name]


def test_neither_command_overwrites_and_a_damaged_backup_changes_nothing(
    backup, settings, tmp_path
):
    in_use = Installation(settings.DATA_DIR)
    with pytest.raises(RuntimeError, match="never overwrites a file"):
        in_use.run("backup", backup)
    with pytest.raises(RuntimeError, match="not empty"):
        in_use.run("restore", backup)
    backup.write_bytes(backup.read_bytes()[:-500])
    with pytest.raises(RuntimeError, match="is damaged"):
        Installation(tmp_path / "new").run("restore", backup)
    assert not (tmp_path / "new").exists()
