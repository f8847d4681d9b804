"""The care manager's pages and a refresh, at the paper's size and at ten times that.

Pages are timed through Django's test client on SQLite: sign-in, audit and rendering, no network.
"""

import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import quantiles
from typing import TYPE_CHECKING

from asthma_portal.process import installation
from benchmarks.figures import Figure, seconds, timings

if TYPE_CHECKING:
    from benchmarks.drivers.worklist_program import BusyProgram

PAPER_SIZE = 19_000
SECONDS = {PAPER_SIZE: 10, 10 * PAPER_SIZE: 8}
MILLISECONDS = 100
REQUESTS = 60
LIST = "/benchmark/worklist/"
WRITER = """
import sqlite3, sys, time
database = sqlite3.connect(sys.argv[1], timeout=60)
while not time.sleep(0.1):
    start = time.perf_counter()
    database.executescript("BEGIN IMMEDIATE; COMMIT")
    print(time.perf_counter() - start, flush=True)
"""

Request = tuple[str, dict[str, object] | None]


def measure() -> Iterator[Figure]:
    installation.prepare()
    from benchmarks.drivers.worklist_program import BusyProgram

    program = BusyProgram(max(SECONDS))
    yield Figure("Rules in the release", len(program.release.explainer().allowed), at_least=200_000)
    for patients, target in SECONDS.items():
        refresh = partial(_refresh, program, program.export_of(patients))
        name = f"{patients:,} patients: refresh, from CSV to live"
        yield Figure(name, seconds(refresh), "s", at_most=target)
        program.fill_the_places()
        for name, requests in _pages(program, patients).items():
            taken = _p95(program, requests)
            yield Figure(f"{patients:,} patients: {name}, p95", taken, "ms", at_most=MILLISECONDS)
    yield from _later_weeks(refresh)


def _refresh(program: "BusyProgram", data: bytes) -> None:
    program.refresh(program.imported(data))


def _later_weeks(refresh: Callable[[], None]) -> Iterator[Figure]:
    """The same patients again, until a refresh also has a list as long to pack."""
    from care.models.worklists import UNDOS_KEPT

    with _writing_meanwhile() as waits:
        refresh()
    yield Figure("Meanwhile, the longest that another's write waits", 1000 * max(waits), "ms")
    taken = timings(refresh, UNDOS_KEPT)
    yield Figure("A later week's refresh", min(taken[:-1]), "s", at_most=SECONDS[max(SECONDS)])
    yield Figure("The same, and then packing an old list", taken[-1], "s")


@contextmanager
def _writing_meanwhile() -> Iterator[list[float]]:
    """Every page writes to the audit log. This times the same wait, from another process."""
    from django.db import connection

    command = [sys.executable, "-c", WRITER, str(connection.settings_dict["NAME"])]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        waits: list[float] = []
        try:
            yield waits
        finally:
            writer.terminate()
        waits += map(float, writer.communicate()[0].split())


def _pages(program: "BusyProgram", patients: int) -> dict[str, list[Request]]:
    from care.worklist.listing import SORTS, View

    rng, worklist = random.Random(0), program.worklist
    many = partial(rng.choices, k=REQUESTS)
    ranks = [*many(range(1, worklist.flagged + 1))[10:], *many(range(1, patients + 1))[:10]]
    keys = worklist.entries.filter(rank__in=ranks).values_list("patient__key", flat=True)
    sorts = [way + name for name in SORTS for way in ("", "-")]
    filters = [{}, {"status": "to_review"}, {"owner": "nobody"}, {"group_0": "Clinic 7"}]
    filters += [{"age": "Under 18"}, {"check": "An urgent check"}]
    lists = zip(many(View.values), many(sorts), many(filters), many(range(1, 5)), strict=True)
    searches = ["synth", "nobody", *(f"{each}{rng.randrange(patients)}" for each in ("P", "pat "))]
    searches += ["family inhaler"]
    return {
        "opening the list": [(LIST, None)] * REQUESTS,
        "views, sorts, filters and pages": [
            (LIST, {"view": view, "sort": sort, "page": page, **only})
            for view, sort, only, page in lists
        ],
        "search": [(LIST, {"search": words}) for words in many(searches)],
        "a patient": [(f"{LIST}{key}/", None) for key in keys],
        "their other rules": [(f"{LIST}{key}/rules/", None) for key in keys],
        "results": [("/benchmark/results/", None)] * 20,
    }


def _p95(program: "BusyProgram", requests: list[Request]) -> float:
    """The first request is sent twice, and its first time, which loads the files, is left out."""
    from django.test import Client

    client, taken = Client(SERVER_NAME="localhost"), []
    client.force_login(program.managers[0])
    for path, form in [requests[0], *requests]:
        start = time.perf_counter()
        response = client.post(path, form, HTTP_HX_REQUEST="true") if form else client.get(path)
        taken.append(1000 * (time.perf_counter() - start))
        assert response.status_code == 200
    return quantiles(taken[1:], n=20, method="inclusive")[-1]
