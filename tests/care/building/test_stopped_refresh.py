"""The real command, stopped by a signal while it writes the new worklist."""

import os
import signal
import subprocess
import sys

import pytest
from django.utils import timezone

from asthma_portal.jobs.models import Job
from asthma_portal.jobs.recovery import recover_lost_jobs
from asthma_portal.jobs.running import run_waiting_jobs
from care.models import Worklist
from tests.examples import example_frame

STOPPED_WHILE_WRITING = """
import os, sys
from asthma_portal import cli
from asthma_portal.process import installation
installation.set_up()
from care.building import entries
stop = int(sys.argv.pop(1))
entries._write_entries = lambda *_: os.kill(os.getpid(), stop)
cli.main()
"""


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_refresh_never_goes_live_later(program, worklist, tmp_path, stop):
    example_frame(seed=2).query("year == 2024").to_csv(file := tmp_path / "new.csv", index=False)
    command = [sys.executable, "-c", STOPPED_WHILE_WRITING, str(stop.value), "refresh", file]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "asthma_portal.settings"}
    assert subprocess.run(command, env=environment).returncode in (128 + stop, -stop)

    Job.objects.update(lease_until=timezone.now())
    recover_lost_jobs()
    assert run_waiting_jobs() == []
    assert Job.objects.get(kind="care.refresh").status == Job.Status.CANCELED
    assert Worklist.objects.live(program) == worklist
