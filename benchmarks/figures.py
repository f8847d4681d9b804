"""What a benchmark reports, and the ways it keeps time."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Figure:
    """One measurement. With neither bound it is shown for context and cannot fall short."""

    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def target(self) -> str:
        bounds = {"at least": self.at_least, "at most": self.at_most}
        return ", ".join(f"{word} {at:,g}" for word, at in bounds.items() if at is not None)

    @property
    def holds(self) -> bool:
        low_enough = self.at_most is None or self.value <= self.at_most
        return low_enough and (self.at_least is None or self.value >= self.at_least)


def seconds(work: Callable[[], object], repeat: int = 1) -> float:
    """The shortest of several runs."""
    return min(timings(work, repeat))


def timings(work: Callable[[], object], repeat: int) -> list[float]:
    taken = []
    for _ in range(repeat):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return taken


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_gb: float


def cost_of(*command: object) -> Cost:
    """Run a command from start to exit. It must succeed."""
    words, start = list(map(str, command)), time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(words)} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e9)
