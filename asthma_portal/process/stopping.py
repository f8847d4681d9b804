"""Ctrl-C, SIGTERM and a closed terminal all stop a command in one way, so that it can clean up."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

SECONDS_TO_CLEAN_UP = 3


@contextmanager
def stopped_by_signals() -> Iterator[None]:
    """Each signal raises KeyboardInterrupt in the block. The exit status is 128 plus its number."""
    status, quiet_until = 0, 0.0

    def interrupt(number: int, frame: object) -> None:
        nonlocal status, quiet_until
        if time.monotonic() > quiet_until:  # A second Ctrl-C must not cut the cleanup short.
            status, quiet_until = 128 + number, time.monotonic() + SECONDS_TO_CLEAN_UP
            raise KeyboardInterrupt

    stops = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        stops.append(signal.SIGHUP)
    earlier = {stop: signal.signal(stop, interrupt) for stop in stops}
    try:
        yield
    except (KeyboardInterrupt, Exception):  # DuckDB turns an interrupt into an error of its own.
        if status:
            sys.exit(status)
        raise
    finally:
        for stop, handler in earlier.items():
            signal.signal(stop, handler)
