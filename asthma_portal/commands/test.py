"""Lint all code, check the source's types and imports, and run the tests."""

import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from asthma_portal.process.installation import checkout
from asthma_portal.process.scratch import scratch_folder

CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"], ["mypy"]]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, help="run only these tests, and no checks")


def run(args: Namespace) -> None:
    everything = [*CHECKS, ["pytest", "--numprocesses=2", "--dist=loadfile"]]
    steps = (
        [["pytest", *(str(path.resolve()) for path in args.paths)]] if args.paths else everything
    )
    if failed := [" ".join(step) for step in steps if not _passes(step)]:
        sys.exit(f"Failed: {', '.join(failed)}")


def _passes(step: list[str]) -> bool:
    print(f"\n$ {' '.join(step)}", flush=True)
    program = Path(sys.executable).with_name(step[0])
    with scratch_folder() as folder:
        env = os.environ | {"DATA_DIR": str(folder)}
        return subprocess.call([program, *step[1:]], cwd=checkout(), env=env) == 0
