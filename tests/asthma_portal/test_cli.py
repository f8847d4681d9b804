"""The command line, and the commands that look after an installation."""

import os
import re
import sys
import time
from pathlib import Path
from unittest.mock import Mock
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage
from django.db import OperationalError

from asthma_portal import cli
from asthma_portal.files.models import StoredFile
from asthma_portal.process import installation
from asthma_portal.programs.models import Program


@pytest.fixture
def run(monkeypatch, capsys):
    """run("backup", path) is what the command printed."""
    monkeypatch.setattr(installation, "set_up", lambda: None)  # Django is loaded already.

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["asthma-portal", *map(str, arguments)])
        cli.main()
        return capsys.readouterr().out

    return run_command


@pytest.fixture
def own_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


def test_without_a_command_it_lists_them(run):
    assert "  backup         save the whole installation to one file\n" in run()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bakup"], "There is no command bakup. Did you mean backup?"),
        (["backup", "nowhere/portal.zip"], "There is no folder nowhere."),
        (["restore", "nothing.zip"], "No such file or directory: nothing.zip"),
        (["reset_sign_in", "nobody"], "There is no user named nobody."),
        (["runserver", "localhost"], "localhost is not a port, nor a host and a port."),
    ],
)
def test_a_mistake_gets_one_line(run, db, arguments, message):
    with pytest.raises(SystemExit) as stop:
        run(*arguments)
    assert stop.value.code == f"Error: {message}"


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (OperationalError("refused"), "Error: The database cannot be used: refused"),
        (OSError(28, "No space left on device"), "Error: No space left on device."),
        (KeyboardInterrupt(), 130),
    ],
)
def test_a_failure_of_the_machine_gets_no_traceback(run, monkeypatch, error, status):
    monkeypatch.setattr(installation, "open_existing", Mock(side_effect=error))
    with pytest.raises(SystemExit) as stop:
        run("check_files")
    assert stop.value.code == status


@pytest.mark.parametrize("bug", [ZeroDivisionError, OSError])
def test_a_bug_keeps_its_traceback(run, monkeypatch, bug):
    monkeypatch.setattr(installation, "open_existing", Mock(side_effect=bug))
    with pytest.raises(bug):
        run("check_files")


def test_a_zip_that_is_no_backup_is_refused(run, tmp_path):
    ZipFile(tmp_path / "other.zip", "w").close()
    with pytest.raises(SystemExit, match="is not a backup of the portal"):
        run("restore", tmp_path / "other.zip")


def test_the_link_from_reset_sign_in_leads_to_a_new_password(run, admin, client):
    link = re.search(r"/accounts/\S+", run("reset_sign_in", "ADMIN"))[0]
    admin.refresh_from_db()
    assert not admin.has_usable_password()
    assert 'name="password1"' in client.get(link, follow=True).text


def test_check_files_deletes_only_old_unused_files_and_only_if_asked(run, own_files, cohort):
    Program.objects.create(name="Without files", slug="empty")
    old, new = (StoredFile.objects.store(cohort.program, "stray", data) for data in (b"a", b"b"))
    for file in (old, cohort.file):
        os.utime(default_storage.path(file.key), (0, time.time() - 25 * 3600))
    assert run("check_files") == "Unused files found: 1.\nEvery stored file is whole.\n"
    assert default_storage.exists(old.key)
    assert run("check_files", "--delete-unused").startswith("Unused files deleted: 1.")
    assert set(StoredFile.objects.all()) == {new, cohort.file}
    assert not default_storage.exists(old.key)


def test_check_files_and_backup_name_a_damaged_file(
    run, own_files, transactional_db, cohort, tmp_path
):
    Path(default_storage.path(cohort.file.key)).write_bytes(b"damaged")
    with pytest.raises(SystemExit, match=f"Restore files/{cohort.file.key}"):
        run("check_files")
    with pytest.raises(SystemExit, match=f"(?s)The backup lacks these files.*{cohort.file.key}"):
        run("backup", tmp_path / "portal.zip")
    assert not [name for name in ZipFile(tmp_path / "portal.zip").namelist() if "files/" in name]


def test_benchmark_fails_for_a_name_that_it_does_not_have(run):
    with pytest.raises(SystemExit) as stop:
        run("benchmark", "nonsense")
    assert stop.value.code != 0
