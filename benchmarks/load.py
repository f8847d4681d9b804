"""Fifty users over HTTP while paper-size analyses run, on SQLite and on PostgreSQL with Redis.

The portal, its workers, the database and the users all share this machine.
"""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from statistics import median, quantiles
from typing import TYPE_CHECKING

from asthma_portal.process import installation
from benchmarks import services
from benchmarks.figures import Figure
from benchmarks.paper_table import paper_table

if TYPE_CHECKING:
    from asthma_portal.programs.models import User
    from cohorts.models import Cohort

PATIENTS = 19_000
LEAST_SECONDS = 60


def measure() -> Iterator[Figure]:
    yield from _in_new_process("SQLite", {})
    with services.postgresql() as database, services.redis(services.free_port()) as broker:
        environment = {"DATABASE_URL": database, "CELERY_BROKER_URL": broker}
        yield from _in_new_process("PostgreSQL", environment)


def _in_new_process(name: str, environment: dict[str, str]) -> list[Figure]:
    environment["DATA_DIR"] = str(installation.data_dir() / name)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, name, environment).result()


def _measure(name: str, environment: dict[str, str]) -> list[Figure]:
    os.environ.update(environment)
    installation.prepare()
    from benchmarks.load_users import lost_writes, staff_of
    from benchmarks.worklist_program import BusyProgram
    from cohorts.actions import store_cohort

    program = BusyProgram(60_000)
    program.refresh(program.imported(program.export_of(PATIENTS)))
    program.fill_the_places()
    table = paper_table()
    large = store_cohort(table=table, name="Large", program=program.program, by=program.admin)
    port, stop = services.free_port(), threading.Event()
    users = staff_of(program, f"http://127.0.0.1:{port}")
    serve = [sys.executable, "-m", "asthma_portal", "serve", "--port", str(port)]
    with services.process(serve, stdout=subprocess.PIPE) as portal:
        assert portal.stdout
        portal.stdout.readline()
        for user in users:
            user.warm_up()
        with ThreadPoolExecutor(len(users)) as threads:
            working = [threads.submit(user.work, stop) for user in users]
            try:
                analyses = _keep_analyzing(large, program.admin)
            finally:
                stop.set()
        errors = sum(each.result() for each in working)

    taken = [1000 * seconds for user in users for seconds in user.timings]
    writes = sum(len(user.written) for user in users)
    return [
        Figure(f"{name}: requests by {len(users)} users", len(taken)),
        Figure(f"{name}: median", median(taken), "ms"),
        Figure(f"{name}: p95", quantiles(taken, n=20)[-1], "ms", at_most=500),
        Figure(f"{name}: errors", errors, at_most=0),
        Figure(f"{name}: of {writes} writes, lost", lost_writes(users), at_most=0),
        Figure(f"{name}: an analysis meanwhile", median(analyses), "s"),
    ]


def _keep_analyzing(cohort: "Cohort", by: "User") -> list[float]:
    """One after another, each with a seed of its own, so that none reuses a stage."""
    from asthma_portal.jobs.models import Job
    from scoring.actions.analyses import start_analysis
    from scoring.settings.analysis import ModelSettings, Settings

    taken: list[float] = []
    while sum(taken) < LEAST_SECONDS:
        start, settings = time.monotonic(), Settings(model=ModelSettings(seed=len(taken)))
        own = Job.objects.filter(pk=start_analysis(cohort=cohort, by=by, settings=settings).job_id)
        while (job := own.get()).is_active:
            time.sleep(0.5)
        assert job.is_finished, job.reason
        taken.append(time.monotonic() - start)
    return taken
