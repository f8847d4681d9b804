"""A million persons from records to a live list: on workers, and by the command. It takes Linux."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from asthma_portal.process import installation
from benchmarks.drivers.admin_session import worker
from benchmarks.drivers.services import peak_mb
from benchmarks.figures import Figure, cost_of

PERSONS = 1_000_000
GIGABYTES = 4


def measure(persons: int = PERSONS) -> Iterator[Figure]:
    installation.prepare()
    from benchmarks.drivers.records_program import (
        RecordsProgram,
        extract_of,
        wait_for_workers,
        zip_of,
    )

    with TemporaryDirectory() as folder:
        program = RecordsProgram(Path(folder))
        extract = extract_of(Path(folder) / "extract", persons)
        size = sum(each.stat().st_size for each in extract.iterdir())
        yield Figure(f"Files of {persons:,} persons", size / 1e9, "GB")
        archive = zip_of(extract)
        with worker() as first, worker() as second, worker(queue="short") as short:
            wait_for_workers(3)
            cohort, built, refreshed = program.live_from(archive)
            building, refreshing = max(map(peak_mb, (first, second))) / 1e3, peak_mb(short) / 1e3
        yield Figure("Patient-years", cohort.rows)
        yield Figure("Patients on the live list", program.worklist.size, at_least=persons / 2)
        yield Figure("Two workers: from the zip to the cohort", built, "s")
        yield Figure("The larger of them, peak memory", building, "GB", at_most=GIGABYTES)
        yield Figure("The refresh, from the cohort to live", refreshed, "s")
        yield Figure("Its worker, peak memory", refreshing, "GB", at_most=GIGABYTES)
        taken, _, peak = cost_of(installation.checkout() / "run", "refresh", extract, "--omop")
        yield Figure("The next refresh, by the command: from the folder to live", taken, "s")
        yield Figure("The command, peak memory", peak, "GB", at_most=GIGABYTES)
