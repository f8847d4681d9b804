"""Running kernels on every core. No thread outlives a call."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Part = TypeVar("Part")

SECONDS_BETWEEN_REPORTS = 0.2


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_all(
    work: Callable[[Part], None],
    parts: Sequence[Part],
    report: Callable[[float], None] = lambda done: None,
    interrupt: Callable[[], None] = lambda: None,
) -> None:
    """Run `work` on each part, on a thread per core.

    Reports from the caller's thread. If that raises, `interrupt` must end the running parts.
    """
    with ThreadPoolExecutor(core_count()) as pool:
        try:
            futures = [pool.submit(work, part) for part in parts]
            while pending := wait(futures, SECONDS_BETWEEN_REPORTS).not_done:
                report(1 - len(pending) / len(futures))
        except BaseException:
            interrupt()
            pool.shutdown(cancel_futures=True)
            raise
    for future in futures:
        future.result()
