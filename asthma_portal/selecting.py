"""Reading very many rows of a table, several times quicker than `values_list` can."""

from typing import Any

import msgspec
from django.db.models import Aggregate, Expression, QuerySet, TextField


class _AsJson(Aggregate):
    function, output_field = "JSON_GROUP_ARRAY", TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="JSON_AGG(%(expressions)s)::text")


def select_columns(rows: QuerySet[Any], *fields: str | Expression) -> list[list[Any]]:
    """Each field's values. The rows are in no set order, but in the same one for every field.

    They come as JSON, so a date is text, a truth may be 0 or 1, and a float may lose digits.
    """
    found = rows.aggregate(**{f"column{n}": _AsJson(each) for n, each in enumerate(fields)})
    return [msgspec.json.decode(column or "[]") for column in found.values()]
