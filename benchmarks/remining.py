"""Re-mining at the paper's size, from sending the form to reading the report."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks.drivers.admin_session import AdminSession, worker
from benchmarks.figures import Figure, seconds, timings
from benchmarks.inputs.paper_table import paper_table


def measure() -> Iterator[Figure]:
    admin = AdminSession(paper_table())
    with worker():
        whole = seconds(admin.analyze)
        first = admin.analyze()
        taus = [seconds(partial(admin.remine, first, tau=tau)) for tau in (0.02, 0.1, 0.15)]
        thresholds = seconds(lambda: admin.remine(first, min_confidence=45, max_items=3))
    yield Figure("A first analysis, on a worker that is still starting", whole, "s")
    yield Figure("Other thresholds, against that", thresholds / whole, "times", at_most=0.6)
    yield Figure("Another tau, median of three", median(taus), "s", at_most=1)

    report = first.get_absolute_url()
    pages = {
        "list": "/benchmark/analyses/",
        "start": "/benchmark/analyses/new/",
        "re-mine": f"{report}re-mine/",
        "report": report,
        "model card": f"{report}card/",
        "second model": f"{report}second-model/",
        "new bundle": f"{report}bundle/",
        "sites": "/benchmark/sites/",
    }
    for name, path in pages.items():
        taken = median(timings(partial(admin.open, path), 9))
        yield Figure(f"The {name} page", 1000 * taken, "ms", at_most=100)
