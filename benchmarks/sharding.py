"""One long search on one worker and on two. Each worker is held to a core, which takes Linux."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack

from benchmarks.admin_session import AdminSession, worker
from benchmarks.figures import Figure
from benchmarks.paper_table import paper_table

SEARCH = {"max_items": 5, "min_commonality": 0.2, "min_confidence": 60}


def measure() -> Iterator[Figure]:
    admin = AdminSession(paper_table())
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
