"""Lint all code, check the source's types and imports, and run the tests with branch coverage."""

import os
import re
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from asthma_portal.process.installation import checkout
from asthma_portal.process.scratch import scratch_folder

CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"], ["mypy"]]
# A third process keeps two cores busy while the others wait for servers and browsers.
IN_PARALLEL = ["--numprocesses=3", "--dist=loadfile", "--no-loadscope-reorder"]
SKIPPED_FOR_A_PROGRAM = re.compile(r'<skipped [^>]*message="(\S+) is not installed"')


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, help="run only these tests, with no checks and no coverage"
    )


def run(args: Namespace) -> None:
    with scratch_folder() as folder:
        chosen = [["pytest", *(str(path.resolve()) for path in args.paths)]]
        steps = chosen if args.paths else _all_steps(folder / "results.xml")
        failed = [step for step in steps if not _passes(step, folder)]
    if failed:
        sys.exit(f"Failed: {', '.join(map(_name, failed))}")


def _all_steps(results: Path) -> Iterator[list[str]]:
    """The commands of a whole run. The last depends on what the tests wrote to `results`."""
    yield from CHECKS
    yield ["coverage", "run", "-m", "pytest", *IN_PARALLEL, f"--junitxml={results}"]
    yield ["coverage", "combine", "--quiet"]
    if missing := _missing_programs(results):
        print(f"\nCoverage is not enforced, because tests were skipped. Install: {missing}.")
        yield ["coverage", "report", "--format=total", "--fail-under=0"]
    else:
        yield ["coverage", "report"]


def _missing_programs(results: Path) -> str:
    written = results.read_text(encoding="utf-8") if results.exists() else ""
    return ", ".join(sorted(set(SKIPPED_FOR_A_PROGRAM.findall(written))))


def _name(step: list[str]) -> str:
    return "pytest" if "pytest" in step else " ".join(step)


def _passes(step: list[str], folder: Path) -> bool:
    print(f"\n$ {_name(step)}", flush=True)
    program = Path(sys.executable).with_name(step[0])
    env = os.environ | {"DATA_DIR": str(folder / "data"), "COVERAGE_FILE": str(folder / "coverage")}
    return subprocess.call([program, *step[1:]], cwd=checkout(), env=env) == 0
