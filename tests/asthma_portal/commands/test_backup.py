import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.db import connection

from asthma_portal import backup as saving
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.models import Job
from asthma_portal.process.installation import checkout
from asthma_portal.programs.models import User
from tests.fixtures.installations import Installation, next_address

pytestmark = pytest.mark.django_db(transaction=True)
ADD_A_NOTE = """
from django.test import Client
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.named("asthma-user"))
entry = Entry.objects.get(worklist__is_live=True, rank=1)
patient = f"/asthma/worklist/{entry.patient.key}/"
client.post(f"{patient}act/", {"verb": "note", "entry": entry.pk, "note": %r})
for page in (patient, f"{patient}records/", "/asthma/workbench/releases/1/", "/asthma/audit/"):
    assert client.get(page).status_code == 200, page
history = entry.patient.enrollment.activities.order_by("pk")
print("|".join(line.note for line in history if line.note))
"""
DELETE_THE_LOG = """
from django.db import connection
connection.cursor().execute("DELETE FROM audit_auditevent")
"""


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.untraced
def test_a_full_installation_moves_to_postgresql_is_used_and_moves_back(
    full_program, postgresql_url, settings, tmp_path
):
    full_program("asthma")
    first, second, used, third = (tmp_path / f"{number}.zip" for number in range(4))
    Installation(settings.DATA_DIR).run("backup", first)
    larger = Installation(tmp_path / "larger", DATABASE_URL=postgresql_url)
    larger.run("restore", first)
    larger.run("backup", second)
    assert differences(first, second) == []
    assert larger.evaluate(ADD_A_NOTE % "On PostgreSQL.") == "Née.|A call|On PostgreSQL.\n"

    larger.run("backup", used)
    smaller = Installation(tmp_path / "smaller")
    smaller.run("restore", used)
    smaller.run("backup", third)
    smaller.run("check_files")
    assert differences(used, third) == []
    assert smaller.evaluate(ADD_A_NOTE % "Back.") == "Née.|A call|On PostgreSQL.|Back.\n"


def differences(*backups):
    one, other = map(contents, backups)
    assert one.keys() == other.keys()
    return [name for name in one if rows(one, name) != rows(other, name)]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.untraced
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


@pytest.mark.untraced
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
    cohort, settings, tmp_path
):
    in_use, backup = Installation(settings.DATA_DIR), tmp_path / "first.zip"
    in_use.run("backup", backup)
    with pytest.raises(RuntimeError, match="never overwrites a file"):
        in_use.run("backup", backup)
    with pytest.raises(RuntimeError, match="not empty"):
        in_use.run("restore", backup)
    backup.write_bytes(backup.read_bytes()[:-500])
    with pytest.raises(RuntimeError, match="is damaged"):
        Installation(tmp_path / "new").run("restore", backup)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("moment", ["before its check", "after its check"])
def test_a_file_that_is_replaced_during_a_backup_is_not_lost(
    program, tmp_path, monkeypatch, moment
):
    old, lost = (StoredFile.objects.store(program, name, b"Old") for name in ("ledger", "lost"))
    default_storage.delete(lost.key)
    checked = StoredFile.path

    def refresh():
        StoredFile.objects.store(program, "ledger", b"New")
        old.discard()
        connection.close()

    def path(stored):
        found = checked(stored) if moment == "after its check" else None
        if stored == old:
            with ThreadPoolExecutor(1) as elsewhere:
                elsewhere.submit(refresh).result()
        return found or checked(stored)

    monkeypatch.setattr(StoredFile, "path", path)
    with (tmp_path / "backup.zip").open("wb") as file:
        assert ["file lost is missing" in str(each) for each in saving.back_up(file)] == [True]
    saved = contents(tmp_path / "backup.zip")
    assert [data for name, data in saved.items() if name.startswith("files/")] == [b"New"]


def test_a_backup_from_a_later_release_is_refused(tmp_path):
    files = contents(checkout() / "tests/stored/0.1.0.zip")
    files["manifest.json"] = files["manifest.json"].replace(b"0002_append_only", b"9999_later")
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    with pytest.raises(RuntimeError, match="comes from a later release"):
        Installation(tmp_path / "new").run("restore", tmp_path / "later.zip")
