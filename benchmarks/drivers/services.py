"""Throwaway portals, Redis and PostgreSQL servers on loopback, for benchmarks and tests alike."""

import multiprocessing
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, TypeVar

import psycopg

from asthma_portal.process import installation

Found = TypeVar("Found")
# Debian keeps PostgreSQL's server programs off the PATH.
PATH = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], Found | None], seconds: float = 180) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        time.sleep(0.05)
    return found


@contextmanager
def process(
    command: list[str], stop: int = signal.SIGTERM, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, text=True, **options) as started:
        try:
            yield started
        finally:
            started.send_signal(stop)


@contextmanager
def redis(port: int) -> Iterator[str]:
    """It saves nothing and is killed at the end, so starting it again is a crash and a restart."""
    command = [_program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with process(command, signal.SIGKILL, stdout=subprocess.DEVNULL):
        wait_for(lambda: listens(port), 30)
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def postgresql() -> Iterator[str]:
    """Yields a DATABASE_URL. PostgreSQL refuses to run as root, so root starts it as nobody."""
    port = free_port()
    user = "nobody" if os.geteuid() == 0 else None
    with TemporaryDirectory(prefix="postgresql-") as folder:
        if user:
            shutil.chown(folder, user)
        quietly: dict[str, Any] = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        create = ["--username=portal", "--auth=trust", "--encoding=UTF8", "--no-locale", "-N"]
        subprocess.run([_program("initdb"), *create, folder], check=True, **quietly)
        server = [_program("postgres"), "-D", folder, "-k", "", "-h", "127.0.0.1", "-p", str(port)]
        with process(server, signal.SIGINT, stderr=subprocess.DEVNULL, **quietly):
            url = f"postgres://portal@127.0.0.1:{port}/postgres"
            wait_for(lambda: _answers(url), 60)
            yield url


@contextmanager
def portal(port: int) -> Iterator[int]:
    """`serve` on this process's installation, once it is ready. Yields its process ID."""
    command = [sys.executable, "-m", "asthma_portal", "serve", "--port", str(port)]
    with process(command, stdout=subprocess.PIPE) as started:
        assert started.stdout
        assert started.stdout.readline()
        yield started.pid


def in_new_installation(work: Callable[[], Found], **environment: str) -> Found:
    """Do the work in a new process, on an installation of its own."""
    environment["DATA_DIR"] = mkdtemp(dir=installation.data_dir())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(_prepared, work, environment).result()


def _prepared(work: Callable[[], Found], environment: dict[str, str]) -> Found:
    os.environ.update(environment)
    installation.prepare()
    return work()


def web_processes(pid: int) -> list[int]:
    """This and the next three need Linux."""
    return [each for each in children(pid) if "--supervised" not in _about(each, "cmdline")]


def cpu_seconds(pid: int) -> float:
    user, system = _about(pid, "stat").rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", _about(pid, "status"))[0]) * 1024 / 1e6


def reset_peak_mb(pid: int) -> float:
    """Start the peak afresh from the memory in use, and return that."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak_mb(pid)


def _about(pid: int, what: str) -> str:
    return Path(f"/proc/{pid}/{what}").read_text()


def children(pid: int) -> list[int]:
    """The processes that this one has started, oldest first."""
    listing = subprocess.check_output(["ps", "-A", "-o", "ppid=", "-o", "pid="], text=True)
    pairs = (map(int, line.split()) for line in listing.splitlines())
    return [child for parent, child in pairs if parent == pid]


def _program(name: str) -> str:
    if found := shutil.which(name, path=PATH):
        return found
    raise FileNotFoundError(f"{name} is not installed.")


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _answers(url: str) -> bool:
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True
