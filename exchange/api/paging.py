"""Cursors. Each names its list, what the list is pinned to, and the last place that was read."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

from exchange.access import Denied

Row = TypeVar("Row", bound=Model)
UNKNOWN = "That cursor is not from this list. Start again without one."


@dataclass(frozen=True)
class Cursor:
    of: str
    pinned_to: int
    after: int = 0

    def __str__(self) -> str:
        return f"{self.of}.{self.pinned_to}.{self.after}"

    @classmethod
    def parse(cls, text: str, of: str) -> Self:
        name, pinned_to, after = text.split(".")
        if name != of:
            raise Denied(404, UNKNOWN)
        return cls(of, int(pinned_to), int(after))

    @classmethod
    def in_program(cls, text: str, of: str, program: int) -> Self:
        """The cursor that was sent or, if none was, the start of the program's list."""
        cursor = cls.parse(text, of) if text else cls(of, program)
        if cursor.pinned_to != program:
            raise Denied(404, UNKNOWN)
        return cursor

    def page(self, rows: QuerySet[Row], limit: int) -> tuple[QuerySet[Row], Self | None]:
        """The next rows by primary key, and the cursor after them if there are more."""
        rest = rows.filter(pk__gt=self.after).order_by("pk")
        edge = list(rest.values_list("pk", flat=True)[limit - 1 : limit + 1])
        if len(edge) < 2:
            return rest, None
        return rest.filter(pk__lte=edge[0]), replace(self, after=edge[0])


def links(request: HttpRequest, cursor: Cursor | None) -> dict[str, Any]:
    """The fields that lead to the next page."""
    if cursor is None:
        return {"next_cursor": None, "next": None}
    query = request.GET.copy()
    query["cursor"] = str(cursor)
    return {"next_cursor": str(cursor), "next": request.build_absolute_uri(f"?{query.urlencode()}")}
