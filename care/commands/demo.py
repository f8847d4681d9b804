"""Start the portal on a synthetic asthma program that is already analyzed and published."""

import fcntl
import secrets
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asthma_portal import serving
from asthma_portal.errors import InputError
from asthma_portal.process import installation
from asthma_portal.process.terminal import progress_bar

FOLDER = "demo"
EXTRACT = "extract"
STATE = "demo-state"
READY = "ready"
LOGINS = {
    "manager": "works the ranked list",
    "clinician": "marks value ranges, attaches interventions and publishes",
    "admin": "imports data, runs analyses and refreshes",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=8000, metavar="N", help="default: 8000")
    add("--password", metavar="P", help="for every login (default: a new random one)")


def run(args: Namespace) -> None:
    folder = installation.data_dir() / FOLDER
    password = args.password or secrets.token_hex(5)
    _prepare(folder)

    from care.demo.program import restore_extract, set_passwords

    if not (folder / EXTRACT).exists():
        restore_extract(folder / EXTRACT)
    set_passwords(password)
    serving.serve(args.port, lambda address: print(_welcome(address, password, folder)))


def _prepare(folder: Path) -> None:
    """Make the demo's own installation, unless an earlier start got all the way through."""
    if folder.exists() and any(folder.iterdir()) and not (folder / STATE).exists():
        raise InputError(f"{folder} holds something other than the demo. Set another DATA_DIR.")
    folder.mkdir(mode=0o700, exist_ok=True)
    installation.isolate(folder)
    with (folder / STATE).open("a+") as state:
        fcntl.flock(state, fcntl.LOCK_EX)
        if (folder / STATE).read_text() == READY:
            installation.prepare()
        else:
            _start_afresh(folder)
            state.write(READY)


def _start_afresh(folder: Path) -> None:
    for leftover in set(folder.iterdir()) - {folder / STATE}:
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    with _compiling_the_miner(), progress_bar() as progress:
        progress("Setting up the demo, which only the first start does", 0)
        installation.prepare()

        from care.demo.program import create_program

        create_program(folder / EXTRACT, progress)


@contextmanager
def _compiling_the_miner() -> Iterator[None]:
    """On another core, so that it is ready by the time the data is."""
    command = [sys.executable, "-P", "-m", "rules.warm_up"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as compiler:
        try:
            yield
        finally:
            compiler.kill()


def _welcome(address: str, password: str, folder: Path) -> str:
    data, extract = shlex.quote(str(folder)), shlex.quote(str(folder / EXTRACT))
    return "\n".join(
        [
            f"\nThe demo is at {address}  (Ctrl-C stops it)\n",
            *(f"  {login:<11}{does}" for login, does in LOGINS.items()),
            f"\nPassword for all three: {password}",
            f"\nThe card that an EHR would show: {address}demo/integrations/ehr/card/",
            "\nTo try a refresh, change a copy of the demo's OMOP extract, or use it as it is:",
            f"  DATA_DIR={data} ./run refresh --omop {extract}\n",
            f"Every patient is synthetic. To start over, delete {folder}",
        ]
    )
