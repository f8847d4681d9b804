"""The user's choices of columns, checked and spelled as one table spells its columns."""

from dataclasses import replace
from itertools import combinations
from typing import Any

from cohorts.columns import Columns
from cohorts.patient_table import is_fhir_id
from cohorts.tables.cells.names import Names, named_like
from cohorts.tables.cells.problems import Problem, quoted, refuse
from cohorts.tables.cells.sheet import Sheet

SINGLE = ("id", "outcome", "period", "age", "risk", "death_date", "last_hospital_visit")
SEVERAL = ("ignore", "detail", "protected", "subgroup", "keep", "category", "number", "keep_na")
# Patterns for a name's words, the likeliest first.
ID_NAMES = [
    r"(patient|person|member|subject|pat|pt) ?(id|nbr|no|num|number|key)|mrn",
    "id|patient|(record|study) ?id",
]
KEYS = {
    "id": "the ID",
    "outcome": "the outcome",
    "period": "the period",
    "risk": "the risk",
    "death_date": "the date of death",
    "last_hospital_visit": "the last hospital visit",
}
EXCLUSIVE = [
    KEYS | {"ignore": "ignored"},
    {"outcome": "the outcome", "detail": "a detail"},
    {"keep": "kept", "ignore": "ignored"},
    {"category": "a category", "number": "a number"},
]


def check_choices(columns: Columns, sheet: Sheet) -> Columns:
    """The choices in the table's spelling. Refuses a conflict, or a name that it lacks."""
    names = sheet.names
    readable = (name for name in columns.ignore if not names.why_left_out(name))
    columns = replace(columns, ignore=tuple(readable))
    refuse([names.no_such(name) for name in named_columns(columns) if not names.find(name)])
    columns = choices_found(columns, names)
    refuse(conflicts(columns) + _unnamed_id(columns, sheet.cells.column_names))
    return columns


def with_fhir_id(columns: Columns, names: list[str]) -> Columns:
    """Makes a detail of the FHIR ID, unless it has been given another role."""
    found = filter(is_fhir_id, feature_names(columns, names))
    return replace(columns, detail=(*columns.detail, *found))


def without_ignored(columns: Columns) -> tuple[Columns, list[str]]:
    """Takes from each ignored column the roles that would store it, with a notice for each."""
    notices, kept = [], {}
    for role, words in {"age": "the age", "detail": "a detail", "subgroup": "a subgroup"}.items():
        chosen = _chosen(columns, role)
        kept[role] = tuple(name for name in chosen if name not in columns.ignore)
        lost = (name for name in chosen if name in columns.ignore)
        notices += [f"{quoted(name)} is ignored, so it is not {words}." for name in lost]
    age = columns.age if kept["age"] else None
    return replace(columns, age=age, detail=kept["detail"], subgroup=kept["subgroup"]), notices


def _unnamed_id(columns: Columns, names: list[str]) -> list[Problem]:
    """A problem if no ID is chosen though a column looks like one: patients may repeat."""
    free = [] if columns.id else feature_names(columns, names)
    text = "{} looks like a patient ID. Name it as the ID, or ignore it to use row numbers."
    alike = (name for name in free if named_like(name, "|".join(ID_NAMES)))
    return [Problem(text.format(quoted(name)), option="--id") for name in alike][:1]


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
    for role in ("missing", "wording", "directions"):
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
