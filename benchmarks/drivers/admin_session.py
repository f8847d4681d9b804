"""An admin at the analysis pages of a fresh installation, with real workers behind them."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from asthma_portal.process import installation
from benchmarks.drivers.services import process
from cohorts.patient_table import PatientTable

if TYPE_CHECKING:
    from scoring.models import Analysis

PATIENCE_SECONDS = 300


class AdminSession:
    def __init__(self, table: PatientTable) -> None:
        installation.prepare()
        from django.test import Client

        from asthma_portal.programs.models import Program, Role, User
        from cohorts.actions import store_cohort

        program = Program.objects.create(name="Benchmark", slug="benchmark")
        admin = User.objects.create_user("admin")
        program.memberships.create(user=admin, role=Role.ADMIN)
        self.cohort = store_cohort(table=table, name="Paper size", program=program, by=admin)
        self.client = Client(SERVER_NAME="localhost")
        self.client.force_login(admin)

    def open(self, path: str) -> None:
        assert self.client.get(path).status_code == 200

    def analyze(self) -> "Analysis":
        form = {"cohort": self.cohort.pk, "top_features": 50, "outcome_months": 12, "seed": 0}
        return self._submit("/benchmark/analyses/new/", form)

    def remine(self, earlier: "Analysis", **form: object) -> "Analysis":
        return self._submit(f"{earlier.get_absolute_url()}re-mine/", form)

    def _submit(self, path: str, form: dict[str, object]) -> "Analysis":
        """Sends the form, waits for the analysis, and opens its report."""
        from asthma_portal.jobs.models import Job
        from scoring.models import Analysis

        assert self.client.post(path, {"workers": 1} | form).status_code == 302
        deadline = time.monotonic() + PATIENCE_SECONDS
        while Job.objects.filter(status__in=Job.ACTIVE).exists():
            assert time.monotonic() < deadline, "No worker finished the analysis."
            time.sleep(0.05)
        analysis = Analysis.objects.latest("pk")
        assert analysis.finished_at, analysis.unfinished_jobs[0].reason
        self.open(analysis.get_absolute_url())
        return analysis


@contextmanager
def worker(core: int | None = None, queue: str = "long") -> Iterator[int]:
    """Gives its process ID. Held to one core, a worker stands in for a machine of its own."""
    command = [sys.executable, "-m", "asthma_portal", "worker", queue]
    with process(command, signal.SIGKILL) as started:
        if core is not None:
            os.sched_setaffinity(started.pid, {core})
        yield started.pid
