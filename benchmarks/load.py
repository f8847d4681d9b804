"""Fifty users during paper-size analyses, a hundred without, and first pages, on both databases.

The portal, its workers, the database and the users all share this machine. WEB_PROCESSES and
WEB_THREADS reach the portal from the environment.
"""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import median, quantiles
from typing import TYPE_CHECKING

from benchmarks.drivers import services
from benchmarks.figures import Figure, seconds
from benchmarks.inputs.paper_table import paper_table

if TYPE_CHECKING:
    from asthma_portal.jobs.models import Job
    from asthma_portal.programs.models import User
    from benchmarks.drivers.load_users import Visitor
    from benchmarks.drivers.worklist_program import BusyProgram
    from cohorts.models import Cohort

PATIENTS = 19_000
LEAST_SECONDS = 60
MILLISECONDS, FIRST_MILLISECONDS = 250, 150


def measure() -> Iterator[Figure]:
    yield from sqlite()
    yield from postgresql()


def sqlite() -> Iterator[Figure]:
    return _named("SQLite", services.in_new_installation(_measure))


def postgresql() -> Iterator[Figure]:
    with services.postgresql() as database, services.redis(services.free_port()) as broker:
        found = services.in_new_installation(
            _measure, DATABASE_URL=database, CELERY_BROKER_URL=broker
        )
    return _named("PostgreSQL", found)


def _measure() -> list[Figure]:
    from benchmarks.drivers.load_users import lost_writes, staff_of
    from benchmarks.drivers.worklist_program import BusyProgram
    from cohorts.actions import store_cohort

    program = BusyProgram(60_000)
    program.refresh(program.imported(program.export_of(PATIENTS)))
    program.fill_the_places()
    table = paper_table()
    large = store_cohort(table=table, name="Large", program=program.program, by=program.admin)
    port = services.free_port()
    users = staff_of(program, f"http://127.0.0.1:{port}", times=2)
    gc.freeze()  # Or this process's collections would be timed as the portal's.
    with services.portal(port) as portal:
        figures = [_first_pages("a start", users[:4])]
        for user in users:
            user.warm_up()
        alone = _working(users, portal, partial(time.sleep, LEAST_SECONDS))
        figures += _named(f"{len(users)} users", alone)
        analyses: list[float] = []
        beside = _working(users[:50], portal, lambda: _analyze(large, program.admin, analyses))
        figures += _named("50 users and an analysis", beside)
        figures.append(Figure("an analysis meanwhile", median(analyses), "s"))
        writes = sum(len(user.written) for user in users)
        figures.append(Figure(f"of {writes} writes, lost", lost_writes(users), at_most=0))
        _publish(program)
        return [*figures, _first_pages("a release", users[4:8])]


def _named(name: str, figures: list[Figure]) -> Iterator[Figure]:
    return (replace(each, name=f"{name}: {each.name}") for each in figures)


def _first_pages(after: str, users: list["Visitor"]) -> Figure:
    """Each user comes on a new connection, which any web process may take."""
    taken = []
    for user in users:
        user.browser.close()
        taken += [seconds(partial(user.open, page)) for page in ("worklist/", user.any_patient())]
    name = f"the slowest of the first pages after {after}"
    return Figure(name, 1000 * max(taken), "ms", at_most=FIRST_MILLISECONDS)


def _working(users: list["Visitor"], portal: int, meanwhile: Callable[[], object]) -> list[Figure]:
    """Polls are quick and many, so they are kept out of the pages' figures."""
    stop, webs = threading.Event(), services.web_processes(portal)
    before = [services.cpu_seconds(web) for web in webs]
    with ThreadPoolExecutor(2 * len(users)) as threads:
        working = [threads.submit(user.work, stop) for user in users]
        polling = [threads.submit(user.poll, stop) for user in users]
        try:
            meanwhile()
        finally:
            stop.set()
    used = [services.cpu_seconds(web) - start for web, start in zip(webs, before, strict=True)]
    pages, polls = ([one for user in each for one in user.result()] for each in (working, polling))
    figures = [Figure("median", median(taken for taken, _ in pages), "ms")]
    for name, answers in {"pages and writes": pages, "polls": polls}.items():
        p95 = quantiles([taken for taken, _ in answers], n=20)[-1]
        figures.append(Figure(f"p95 of {len(answers):,} {name}", p95, "ms", at_most=MILLISECONDS))
    return [
        *figures,
        Figure("errors", sum(not is_good for _, is_good in pages + polls), at_most=0),
        Figure("web CPU for a page and its polls", 1000 * sum(used) / len(pages), "ms"),
        Figure(f"the busiest of {len(webs)} web processes", 100 * max(used) / sum(used), "%"),
    ]


def _analyze(cohort: "Cohort", by: "User", taken: list[float]) -> None:
    """One after another, each with a seed of its own, so that none reuses a stage."""
    from scoring.actions.analyses import start_analysis
    from scoring.settings.analysis import ModelSettings, Settings

    while sum(taken) < LEAST_SECONDS:
        settings = Settings(model=ModelSettings(seed=len(taken)))
        job = start_analysis(cohort=cohort, by=by, settings=settings).job
        taken.append(seconds(partial(_wait_for, job)))


def _publish(program: "BusyProgram") -> None:
    """Publish what the clinicians have attached, and return as the worklist goes live."""
    from curation.actions import publish

    _wait_for(publish(program=program.program, note="More.", by=program.admin).job)


def _wait_for(job: "Job") -> None:
    while job.is_active:
        time.sleep(0.25)
        job.refresh_from_db()
    assert job.is_finished, job.reason
