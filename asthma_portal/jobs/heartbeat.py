"""A thread that renews a lease while the main thread is busy in numeric code."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import Error, connection

from asthma_portal.jobs.models import lease

BEATS_PER_LEASE = 4
logger = logging.getLogger(__name__)


def seconds_between_beats() -> float:
    return lease().total_seconds() / BEATS_PER_LEASE


@contextmanager
def heartbeat(beat: Callable[[], object]) -> Iterator[None]:
    stop = threading.Event()
    threading.Thread(target=_keep_beating, args=(beat, stop), daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _keep_beating(beat: Callable[[], object], stop: threading.Event) -> None:
    while not stop.wait(seconds_between_beats()):
        try:
            beat()
        except Error:
            logger.warning("A heartbeat did not reach the database.")
        finally:
            connection.close()
