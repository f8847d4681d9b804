import json
import zipfile

import pytest

from care.models import Worklist
from tests.fixtures.installations import Installation

pytestmark = pytest.mark.django_db(transaction=True)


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
