"""What a benchmark reports, and the two ways it keeps time."""

import time
from collections.abc import Callable
from dataclasses import dataclass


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
