"""Run the web server in this process, with a worker process for each queue beside it."""

import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from asthma_portal.errors import InputError

LOOPBACK = "127.0.0.1"
THREADS = 4
LARGEST_REQUEST = 4 * 2**30


def serve(port: int, ready: Callable[[str], object] = print) -> None:
    """Serve until Ctrl-C or SIGTERM, then stop everything. Call `installation.prepare` first.

    `ready` is given the address once pages can be opened. Port 0 picks a free port.
    """
    import waitress
    from django.core.wsgi import get_wsgi_application

    from asthma_portal.jobs.models import QUEUES

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server = waitress.create_server(
            get_wsgi_application(), host=LOOPBACK, port=port, threads=THREADS
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} cannot be used: {error}. Pick another with --port."
        ) from None
    with ExitStack() as workers:
        for queue in QUEUES:
            workers.enter_context(_worker(queue))
        ready(f"http://{LOOPBACK}:{server.effective_port}/")
        sys.stdout.flush()
        server.run()


@contextmanager
def _worker(queue: str) -> Iterator[None]:
    process = subprocess.Popen([sys.executable, "-P", "-m", "asthma_portal", "worker", queue])
    try:
        yield
    finally:
        process.kill()
        process.wait()
