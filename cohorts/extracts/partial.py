"""Whether the tables of an extract fit each other, as they do in a whole one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError


@dataclass(frozen=True)
class Lack:
    """`query` counts those who lack something, and all who should have it.

    `most` of them may lack it, or else this `share`. The limits are model-chosen.
    """

    words: str
    query: str
    most: int = 2
    share: float = 0.05


def refuse_partial(db: DuckDBPyConnection, lacks: Iterable[Lack], accepted: bool) -> Iterator[str]:
    """If the lack is `accepted`, this only tells of it."""
    for each in lacks:
        [(lacking, among)] = db.sql(each.query).fetchall()
        if lacking > max(each.most, each.share * among):
            said = f"The export looks partial: {lacking:,} of {among:,} {each.words}."
            if not accepted:
                raise InputError(
                    f"{said} Export every table whole, with the same IDs, or choose to go on "
                    "(--accept-unclear)."
                )
            yield said
