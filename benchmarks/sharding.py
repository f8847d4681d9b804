"""A large build and a long search, on one worker and on two. Each is held to a core, on Linux."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.drivers.admin_session import AdminSession, worker
from benchmarks.figures import Figure
from benchmarks.inputs.paper_table import paper_table

PERSONS = 100_000
SEARCH = {"max_items": 5, "min_commonality": 0.2, "min_confidence": 60}


def measure() -> Iterator[Figure]:
    admin = AdminSession(paper_table())
    yield from _building()
    yield from _mining(admin)


def _building(persons: int = PERSONS) -> Iterator[Figure]:
    """The refresh's own worker shares the first core. A first round registers the patients."""
    from asthma_portal.jobs.models import Job
    from benchmarks.drivers.records_program import (
        RecordsProgram,
        extract_of,
        wait_for_workers,
        zip_of,
    )

    cores = sorted(os.sched_getaffinity(0))
    with TemporaryDirectory() as folder:
        program = RecordsProgram(Path(folder))
        archive = zip_of(extract_of(Path(folder) / "extract", persons))
        with worker(cores[0], "short"), worker(cores[0]):
            wait_for_workers(2)
            program.live_from(archive)
            alone, *one = program.live_from(archive)
            with worker(cores[1]):
                wait_for_workers(3)
                shared, *two = program.live_from(archive)
    batches = sum(job.seconds or 0 for job in Job.objects.filter(kind="cohorts.batch"))
    concluding, surveying = (
        job.seconds or 0 for job in Job.objects.filter(kind="cohorts.omop")[:2]
    )
    yield Figure(f"{persons:,} persons, from a zip to a live list on one worker", sum(one), "s")
    yield Figure("The same on two, in speed", sum(one) / sum(two), "times", at_least=1.6)
    yield Figure("The build alone, on one worker", one[0], "s")
    yield Figure("The build alone on two, in speed", one[0] / two[0], "times")
    yield Figure("On two: the survey, which one does", surveying, "s")
    yield Figure("On two: all the batches, which they share", batches, "s")
    yield Figure("On two: the conclusion, which one does", concluding, "s")
    yield Figure("On two: the refresh, which one does", two[1], "s")
    differing = sum(
        getattr(alone, name).sha256 != getattr(shared, name).sha256
        for name in ("file", "records", "happenings_file")
    )
    yield Figure("The cohort's files that differ", differing, at_most=0)


def _mining(admin: AdminSession) -> Iterator[Figure]:
    from asthma_portal.jobs.models import Job
    from scoring.actions.analyses import delete_analysis

    taken, summaries = {}, {}
    with ExitStack() as workers:
        for core in sorted(os.sched_getaffinity(0))[:2]:
            workers.enter_context(worker(core))
        # Sharing a first, small search leaves both workers with the cohort and the kernels loaded.
        first = admin.remine(admin.analyze(), max_items=3, workers=2)
        for count in (1, 2):
            start = time.perf_counter()
            analysis = admin.remine(first, **SEARCH, workers=count)
            taken[count] = time.perf_counter() - start
            summaries[count] = {part: file.sha256 for part, file in analysis.files().items()}
            delete_analysis(analysis=analysis, by=analysis.by)
    shards = [job.seconds or 0 for job in Job.objects.filter(kind="scoring.mine_shard")[:2]]

    yield Figure("Re-mining on one worker", taken[1], "s")
    yield Figure("Two workers against one, in speed", taken[1] / taken[2], "times", at_least=1.2)
    yield Figure("The longer shard against the shorter", max(shards) / min(shards), "times")
    differing = sum(summaries[1][part] != checksum for part, checksum in summaries[2].items())
    yield Figure("Stored files that differ", differing, at_most=0)
