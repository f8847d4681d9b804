"""A million persons from records to a live list: on workers, and by the command. It takes Linux."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from asthma_portal.process import installation
from benchmarks.drivers.admin_session import worker
from benchmarks.figures import Figure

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
            building, refreshing = max(_peak(first), _peak(second)), _peak(short)
        yield Figure("Patient-years", cohort.rows)
        yield Figure("Patients on the live list", program.worklist.size, at_least=persons / 2)
        yield Figure("Two workers: from the zip to the cohort", built, "s")
        yield Figure("The larger of them, peak memory", building, "GB", at_most=GIGABYTES)
        yield Figure("The refresh, from the cohort to live", refreshed, "s")
        yield Figure("Its worker, peak memory", refreshing, "GB", at_most=GIGABYTES)
        taken, peak = _refresh_command(extract)
        yield Figure("The next refresh, by the command: from the folder to live", taken, "s")
        yield Figure("The command, peak memory", peak, "GB", at_most=GIGABYTES)


def _peak(pid: int) -> float:
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e9


def _refresh_command(extract: Path) -> tuple[float, float]:
    words = [sys.executable, "-m", "asthma_portal", "refresh", str(extract), "--omop"]
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError("The refresh failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9
