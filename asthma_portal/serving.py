"""Keep several web processes running on one port, with a worker process for each queue.

Each web process is a waitress server. It reads a whole request before a thread takes it, and
buffers the answer, so a slow or idle connection holds no thread.
"""

import gc
import multiprocessing
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from asthma_portal.errors import InputError

LOOPBACK = "127.0.0.1"
SECONDS_TO_STOP = 3
MOST_SECONDS_BEFORE_ACCEPTING = 0.001
UNSAFE_TO_FORK = {"duckdb", "numba", "xgboost"}  # Their threads would be missing in the child.


def serve(
    port: int, ready: Callable[[str], object] = print, host: str = LOOPBACK, workers: bool = True
) -> None:
    """Serve until interrupted, then stop everything. Call `installation.prepare` first.

    `ready` is given the address once pages can be opened. Port 0 picks a free port.
    """
    from django.conf import settings

    from asthma_portal.jobs.broker import declare_queues
    from asthma_portal.jobs.models import QUEUES

    with _listen(host, port) as listener, ExitStack() as running:
        declare_queues()
        import_module("asthma_portal.wsgi")  # Once, for all that are forked from here.
        webs = [WebProcess(listener) for _ in range(settings.WEB_PROCESSES)]
        children: list[WorkerProcess | WebProcess] = [*map(WorkerProcess, QUEUES * workers), *webs]
        for child in children:
            child.start()
            running.callback(child.stop)
        for web in webs:
            web.wait_until_ready()
        local = f"http://{host}:{listener.getsockname()[1]}/"
        ready(settings.PORTAL_URL.geturl() if settings.SECURE_SSL_REDIRECT else local)
        sys.stdout.flush()
        while True:
            time.sleep(1)
            for child in children:
                if child.has_ended():
                    child.stop()
                    child.start()


def _listen(host: str, port: int) -> socket.socket:
    from django.conf import settings

    if host != LOOPBACK and not settings.SECURE_SSL_REDIRECT:
        raise InputError(
            "Patient data must not cross a network in plain HTTP. Put a TLS proxy in front, "
            "and set PORTAL_URL to its https address."
        )
    if not 0 <= port < 2**16:
        raise InputError(f"There is no port {port}. Pick one up to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host.strip("[*]"), port), family=family)
    except (OSError, TypeError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Try another --port.") from None


class WorkerProcess:
    """A worker for one queue. It ends when its input closes, as it does if this process dies."""

    def __init__(self, queue: str) -> None:
        arguments = ["worker", queue, "--supervised"]
        self.command = [sys.executable, "-P", "-m", "asthma_portal", *arguments]

    def start(self) -> None:
        # Its own group keeps Ctrl-C from it. In its own session, Linux would ignore its niceness.
        self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, process_group=0)

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def stop(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=SECONDS_TO_STOP)
        self.process.kill()
        self.process.wait()


class WebProcess:
    """One of the servers that accept from the listener. It ends if this process dies."""

    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener

    def start(self) -> None:
        from django.db import connections

        connections.close_all()
        gc.freeze()  # Or a collection would copy every page that the processes share.
        may_fork = sys.platform == "linux" and UNSAFE_TO_FORK.isdisjoint(sys.modules)
        context: Any = multiprocessing.get_context("fork" if may_fork else "spawn")
        self.ready, announce = context.Pipe(duplex=False)
        self.process = context.Process(target=_serve_pages, args=(self.listener, announce))
        with announce:
            self.process.start()

    def wait_until_ready(self) -> None:
        try:
            self.ready.recv()
        except EOFError:
            raise InputError("A web process stopped as it was starting.") from None

    def has_ended(self) -> bool:
        return not self.process.is_alive()

    def stop(self) -> None:
        self.process.terminate()
        self.process.join(SECONDS_TO_STOP)
        self.process.kill()
        self.process.join()


class SharedListener(socket.socket):
    """Gives idle processes an even chance of each connection. The first to wake would take most."""

    def accept(self) -> tuple[socket.socket, Any]:
        time.sleep(random.uniform(0, MOST_SECONDS_BEFORE_ACCEPTING))
        return super().accept()


def _serve_pages(listener: socket.socket, announce: Connection) -> None:
    """Be a web process. It takes no connection until its caches are warm."""
    for meant_for_the_parent in (signal.SIGINT, signal.SIGHUP):
        signal.signal(meant_for_the_parent, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_end_with_parent, daemon=True).start()

    import waitress
    from django.conf import settings

    from asthma_portal import wsgi
    from asthma_portal.pages.warming import keep_warm

    keep_warm().wait()
    gc.freeze()  # Or each full collection would walk every module, with all pages waiting.
    gc.set_threshold(20_000)  # A page makes thousands of objects, and nearly all die with it.
    server = waitress.create_server(
        wsgi.application,
        sockets=[SharedListener(fileno=listener.detach())],
        threads=settings.WEB_THREADS,
        connection_limit=900,
        max_request_body_size=wsgi.LARGEST_REQUEST,
        recv_bytes=2**17,
        ident=None,
    )
    announce.send(True)
    server.run()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(0)
