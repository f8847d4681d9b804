"""The user's choices of columns, checked and spelled as one table spells its columns."""

from dataclasses import replace
from itertools import combinations
from typing import Any

from cohorts.columns import Columns
from cohorts.tables.names import Names
from cohorts.tables.problems import Problem, quoted, refuse

SINGLE = ("id", "outcome", "period", "age", "risk")
SEVERAL = ("ignore", "detail", "protected", "subgroup", "keep", "category", "number")
KEYS = {"id": "the ID", "outcome": "the outcome", "period": "the period", "risk": "the risk"}
EXCLUSIVE = [
    KEYS | {"ignore": "ignored"},
    {"outcome": "the outcome", "detail": "a detail"},
    {"keep": "kept", "ignore": "ignored"},
    {"category": "a category", "number": "a number"},
]


def check_choices(columns: Columns, names: Names) -> Columns:
    """Refuses a name that the table lacks: a mistyped `ignore` would let a column slip in."""
    refuse([names.no_such(name) for name in named_columns(columns) if not names.find(name)])
    columns = choices_found(columns, names)
    refuse(conflicts(columns))
    return columns


def conflicts(columns: Columns) -> list[Problem]:
    return [
        Problem(f"{quoted(name)} cannot be both {roles[one]} and {roles[other]}.")
        for roles in EXCLUSIVE
        for one, other in combinations(roles, 2)
        for name in _chosen(columns, one)
        if name in _chosen(columns, other)
    ]


def choices_found(columns: Columns, names: Names) -> Columns:
    """The choices that apply to this table; those about other columns are dropped."""
    found: dict[str, Any] = {role: names.find(getattr(columns, role) or "") for role in SINGLE}
    found |= {"id": found["id"] or "", "outcome": found["outcome"] or ""}
    for role in SEVERAL:
        found[role] = tuple(dict.fromkeys(filter(None, map(names.find, getattr(columns, role)))))
    for role in ("missing", "wording"):
        pairs = ((names.find(name), value) for name, value in getattr(columns, role).items())
        found[role] = {name: value for name, value in pairs if name}
    return replace(columns, **found)


def named_columns(columns: Columns) -> list[str]:
    chosen = [name for role in SINGLE + SEVERAL for name in _chosen(columns, role)]
    return list(dict.fromkeys([*chosen, *columns.missing]))


def feature_names(columns: Columns, names: list[str]) -> list[str]:
    taken = {name for role in [*KEYS, "ignore", "detail"] for name in _chosen(columns, role)}
    return [name for name in names if name not in taken]


def _chosen(columns: Columns, role: str) -> tuple[str, ...]:
    chosen = getattr(columns, role)
    return chosen if role in SEVERAL else (chosen,) * bool(chosen)
