"""How long work reports on itself, to a job row or a terminal alike."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes the stage in words and the share of the whole that is done. It may raise to cancel."""


def silent(stage: str, done: float) -> None:
    """The progress of a caller who is not watching."""


def within(progress: Progress, start: float, stop: float, name: str = "") -> Progress:
    """The progress of a step that spans this part of the whole, under its own name if given."""
    return lambda stage, done: progress(name or stage, start + (stop - start) * done)
