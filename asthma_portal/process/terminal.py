"""Progress as a terminal shows it."""

from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from asthma_portal.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error. Where that is a file or a pipe, one line for each stage."""
    console = Console(stderr=True, markup=False, highlight=False)
    bar = rich.progress.Progress(
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    task = bar.add_task("", total=1)

    def show(stage: str, done: float) -> None:
        if bar.disable and stage != bar.tasks[0].description:
            console.print(f"{done:4.0%} {stage}")
        bar.update(task, description=stage, completed=done)

    with bar:
        yield show
