"""Run each benchmark in a process and a data folder of its own, so none affects the next."""

import multiprocessing
import os
import sys
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.table import Table

from asthma_portal.errors import InputError
from asthma_portal.process.installation import checkout, isolate
from benchmarks.figures import Figure


def available() -> list[str]:
    modules = sorted(Path(__file__).parent.glob("*.py"))
    return [module.stem for module in modules if "\ndef measure(" in module.read_text()]


def main(words: list[str]) -> None:
    """A name such as `year.growth` runs one part. `accuracy` may have a table and its options."""
    names = list(takewhile(lambda word: word.partition(".")[0] in available(), words))
    if words[:1] == ["accuracy"] and names != words:
        names = words[:1]
    if (arguments := words[len(names) :]) and names != ["accuracy"]:
        sys.exit(f"There is no benchmark {arguments[0]}. Choose from: {', '.join(available())}.")
    if failed := [name for name in names or available() if not _holds(name, arguments)]:
        sys.exit(f"Fell short: {', '.join(failed)}")


def _holds(name: str, arguments: list[str]) -> bool:
    with TemporaryDirectory(prefix="benchmark-") as folder:
        isolate(Path(folder))
        os.environ.pop("CELERY_BROKER_URL", None)
        fork = multiprocessing.get_context("fork")
        process = fork.Process(target=_report, args=[name, arguments])
        process.start()
        process.join()
    return process.exitcode == 0


def _report(name: str, arguments: list[str]) -> None:
    if not arguments:  # A table's path starts from where the user is.
        os.chdir(checkout())
    module, _, part = name.partition(".")
    if (measure := getattr(import_module(f"benchmarks.{module}"), part or "measure", None)) is None:
        sys.exit(f"The benchmark {module} has no part {part}.")
    try:
        figures: list[Figure] = list(measure(*arguments))
    except InputError as error:
        sys.exit(f"Error: {error}")
    table = Table("Figure", "Measured", "Target", "", title=name, title_justify="left")
    for figure in figures:
        value = f"{figure.value:,.0f}" if abs(figure.value) >= 100 else f"{figure.value:.3g}"
        verdict = ("holds" if figure.holds else "FALLS SHORT") if figure.target else ""
        table.add_row(figure.name, f"{value} {figure.unit}", figure.target, verdict)
    Console(markup=False, width=None if sys.stdout.isatty() else 130).print(table)
    sys.exit(not all(figure.holds for figure in figures))


if __name__ == "__main__":
    main(sys.argv[1:])
