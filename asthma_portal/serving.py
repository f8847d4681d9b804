"""Run the web server in this process, with a worker process for each queue beside it."""

import gc
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from asthma_portal.errors import InputError

LOOPBACK = "127.0.0.1"
THREADS = 4
LARGEST_REQUEST = 4 * 2**30
SECONDS_TO_STOP = 3


def serve(
    port: int, ready: Callable[[str], object] = print, host: str = LOOPBACK, workers: bool = True
) -> None:
    """Serve until interrupted, then stop everything. Call `installation.prepare` first.

    `ready` is given the address once pages can be opened. Port 0 picks a free port.
    """
    from django.conf import settings
    from django.urls import reverse

    from asthma_portal.jobs.broker import declare_queues
    from asthma_portal.jobs.models import QUEUES

    server = _listen(host, port)
    declare_queues()
    with ExitStack() as running:
        for queue in QUEUES if workers else ():
            running.enter_context(_supervised_worker(queue))
        home = reverse("home")  # This imports every view, so that the first page need not.
        local = f"http://{host}:{server.effective_port}{home}"
        ready(settings.PORTAL_URL.geturl() if settings.SECURE_SSL_REDIRECT else local)
        sys.stdout.flush()
        gc.freeze()  # Or each full collection would walk every module, with all pages waiting.
        server.run()


def _listen(host: str, port: int) -> Any:
    """Create the web server.

    Under an https PORTAL_URL, every request is taken to have come through the TLS proxy.
    """
    import waitress
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application

    if host != LOOPBACK and not settings.SECURE_SSL_REDIRECT:
        raise InputError(
            "Patient data must not cross a network in plain HTTP. Put a TLS proxy in front, "
            "and set PORTAL_URL to its https address."
        )
    if not 0 <= port < 2**16:
        raise InputError(f"There is no port {port}. Pick one up to 65535.")
    try:
        return waitress.create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=THREADS,
            url_scheme=settings.PORTAL_URL.scheme,
            connection_limit=900,
            max_request_body_size=LARGEST_REQUEST,
            ident=None,
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Try another --port.") from None


@contextmanager
def _supervised_worker(queue: str) -> Iterator[None]:
    stop = threading.Event()
    supervisor = threading.Thread(target=_keep_running, args=(queue, stop))
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _keep_running(queue: str, stop: threading.Event) -> None:
    """Start the worker again if it dies. It ends when its input closes, as it does if we die."""
    command = [sys.executable, "-P", "-m", "asthma_portal", "worker", queue, "--supervised"]
    while not stop.is_set():
        worker = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        while not stop.wait(1) and worker.poll() is None:
            pass
        with suppress(subprocess.TimeoutExpired):
            worker.communicate(timeout=SECONDS_TO_STOP)
        worker.kill()
        worker.wait()
