"""The part that each column of a table plays."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The choices of the upload page, the command line and `--columns` alike."""

    id: str
    outcome: str
    positive: tuple[str, ...] = ()
    period: str | None = None
    age: str | None = None
    risk: str | None = None
    ignore: tuple[str, ...] = ()
    detail: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    subgroup: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
