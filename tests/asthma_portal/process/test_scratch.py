"""However a process is stopped, it leaves no patient data outside the store."""

import os
import re
import signal
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from asthma_portal.files.models import StoredFile
from asthma_portal.process import scratch
from asthma_portal.process.installation import checkout
from benchmarks.drivers.services import process, wait_for
from tests.fixtures.installations import Installation

PACKAGES = ("asthma_portal", "cohorts", "rules", "scoring", "curation", "care", "exchange")
HOLD = """
import sys
from asthma_portal.process import scratch
scratch.REMOVE_AT_END_OF_INPUT = ["true"]
with scratch.scratch_folder() as folder:
    (folder / "person.csv").write_text("Ana Lee")
    print("written", flush=True)
    sys.stdin.read()
"""


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_backup_stopped_midway_leaves_nothing(stop, program, settings, tmp_path, request):
    endless = Path(default_storage.path(StoredFile.objects.store(program, "endless", b"").key))
    endless.unlink()
    os.mkfifo(endless)
    request.addfinalizer(endless.unlink)
    portal = Installation(settings.DATA_DIR, TMPDIR=str(tmp_path))
    options = {"stderr": PIPE, "start_new_session": True}
    with portal.started("backup", tmp_path / "b.zip", **options) as backup, endless.open("wb"):
        [draft] = tmp_path.rglob("b.zip")
        assert draft.stat().st_mode & 0o077 == 0
        os.killpg(backup.pid, stop)
        assert backup.wait(60) == (-stop if stop == signal.SIGKILL else 128 + stop)
        assert backup.stderr.read() == ""
    wait_for(lambda: not any(tmp_path.iterdir()), 30)


def test_what_a_power_cut_left_goes_with_the_next_command_and_what_is_in_use_stays(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    portal = Installation(tmp_path / "data", TMPDIR=str(temporary))
    options = {"env": portal.environment, "stdin": PIPE, "stdout": PIPE}
    with process([sys.executable, "-c", HOLD], signal.SIGKILL, **options) as holder:
        holder.stdout.readline()
        scratch.sweep(temporary)
    assert [path.read_text() for path in temporary.rglob("*.csv")] == ["Ana Lee"]
    with pytest.raises(RuntimeError, match="no installation here"):
        portal.run("check_files")
    assert list(temporary.iterdir()) == []


def test_a_large_upload_is_spooled_to_a_file_without_a_name(rf):
    data = b"Ana Lee,555-0100\n" * 200_000
    request = rf.post("/", {"table": SimpleUploadedFile("patients.csv", data)})
    upload = request.FILES["table"]
    assert os.fstat(upload.fileno()).st_nlink == 0
    assert (upload.name, upload.size, upload.read()) == ("patients.csv", len(data), data)
    request.close()


def test_no_other_code_makes_a_named_temporary_file():
    named = re.compile(r"TemporaryDirectory|NamedTemporaryFile|mk[sd]temp|gettempdir")
    sources = [file for package in PACKAGES for file in (checkout() / package).rglob("*.py")]
    assert [str(file) for file in sources if named.search(file.read_text())] == [scratch.__file__]
