"""`Columns` as the preview page shows and posts it.

The page has five controls for each column, too many to render as Django widgets in good time.
A column is posted as its position, since a browser may respell a name that has a line break.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast, get_args

from django.http import QueryDict

from cohorts.columns import Columns, DateOrder, DecimalMark
from cohorts.features import Kind
from cohorts.tables.cells.problems import Problem
from cohorts.tables.files.dictionary import split_values
from cohorts.tables.previewing.preview import Preview
from cohorts.tables.previewing.profiles import Profile
from cohorts.tables.previewing.proposals import poor_values
from cohorts.tables.reading.choices import KEYS, SINGLE, conflicts

USES = ("ignore", "detail", "keep")


@dataclass(frozen=True)
class ColumnRow:
    """One column's row on the page. `use` is one of USES, or "" for a plain feature."""

    at: str
    profile: Profile
    label: str
    blank: float
    use: str
    kind: Kind
    protected: bool
    subgroup: bool
    missing: str
    keep_na: bool
    has_problem: bool


def rows_of(preview: Preview) -> Iterator[ColumnRow]:
    columns, at_fault = preview.columns, {problem.column for problem in preview.problems}
    uses = {name: use for use in reversed(USES) for name in getattr(columns, use)}
    kinds = {name: kind for kind in Kind for name in getattr(columns, kind)}
    for at, profile in enumerate(preview.profiles):
        name = profile.name
        yield ColumnRow(
            at=str(at),
            profile=profile,
            label=columns.wording[name].label if name in columns.wording else "",
            blank=profile.blank / preview.rows,
            use=uses.get(name, "ignore" if profile.unfit else ""),
            kind=kinds.get(name, profile.kind),
            protected=name in columns.protected,
            subgroup=name in columns.subgroup,
            missing="; ".join(columns.missing.get(name, ())),
            keep_na=name in columns.keep_na,
            has_problem=name in at_fault,
        )


def needs_rare_choices(preview: Preview) -> bool:
    """Whether the risk column, date order or decimal mark is set, or is asked for by a problem."""
    asked = any(problem.option in ("--date-order", "--decimal") for problem in preview.problems)
    return asked or any([preview.columns.risk, preview.columns.date_order, preview.columns.decimal])


def outcome_choices(preview: Preview, outcome: Profile | None) -> dict[str, object]:
    """The context of the poor-outcome checkboxes, for the column chosen as the outcome."""
    if outcome is None:
        return {}
    chosen = outcome.name == preview.columns.outcome
    poor = preview.columns.positive if chosen else poor_values(outcome, ())
    return {"outcome": outcome, "values": list(outcome.outcomes.items()), "poor": poor}


def sheet_position(preview: Preview) -> str:
    """The position of the sheet that was read, among a workbook's several; otherwise ""."""
    sheet = preview.columns.sheet
    return str(preview.sheets.index(sheet)) if sheet in preview.sheets else ""


def profile_at(preview: Preview, position: str) -> Profile | None:
    return {str(at): profile for at, profile in enumerate(preview.profiles)}.get(position)


def posted_columns(preview: Preview, data: QueryDict) -> Columns:
    single = {role: profile_at(preview, data.get(role, "")) for role in SINGLE}
    names = {role: profile.name for role, profile in single.items() if profile}
    values = list(single["outcome"].outcomes) if single["outcome"] else []
    order, mark = data.get("date_order"), data.get("decimal")
    columns = Columns(
        id=names.get("id", ""),
        outcome=names.get("outcome", ""),
        positive=tuple(each for at, each in enumerate(values) if str(at) in data.getlist("poor")),
        period=names.get("period"),
        age=names.get("age"),
        risk=names.get("risk"),
        death_date=names.get("death_date"),
        last_hospital_visit=names.get("last_hospital_visit"),
        date_order=cast(DateOrder, order) if order in get_args(DateOrder) else None,
        decimal=cast(DecimalMark, mark) if mark in get_args(DecimalMark) else None,
        keep_na=tuple(_keeping_na(preview, data)),
        sheet=preview.columns.sheet,
        wording=preview.columns.wording,
        directions=preview.columns.directions,
    )
    return _with_rows(columns, preview, data)


def open_questions(preview: Preview) -> tuple[Problem, ...]:
    """What is wrong with the choices themselves, which shows without reading the file."""
    columns, problems = preview.columns, conflicts(preview.columns)
    if not columns.id:
        problems.append(Problem("Choose the column that holds the patient ID."))
    outcome = next((each for each in preview.profiles if each.name == columns.outcome), None)
    # With one value there is nothing to choose between, and the import says so.
    if outcome and outcome.distinct > 1 and not columns.positive:
        problems.append(Problem("Choose the values that are a poor outcome.", outcome.name))
    return tuple(problems)


def _keeping_na(preview: Preview, data: QueryDict) -> Iterator[str]:
    """The columns that keep `NA`. One without it has no box, and keeps its earlier choice."""
    for at, profile in enumerate(preview.profiles):
        if f"na-{at}" in data if profile.na else profile.name in preview.columns.keep_na:
            yield profile.name


def _with_rows(columns: Columns, preview: Preview, data: QueryDict) -> Columns:
    """Adds each row's choices. A kind is recorded only if the cells would give another."""
    keys = {getattr(columns, role) for role in KEYS}
    chosen: dict[str, list[str]] = {role: [] for role in (*USES, *Kind, "protected", "subgroup")}
    missing = {}
    for at, profile in enumerate(preview.profiles):
        name, use, kind = profile.name, data.get(f"use-{at}"), data.get(f"kind-{at}")
        if values := split_values(data.get(f"missing-{at}", "")):
            missing[name] = values
        if name in keys:
            continue
        roles = [role for role in ("protected", "subgroup") if f"{role}-{at}" in data]
        roles = [] if use == "ignore" else roles
        roles += [use] if use in USES else []
        roles += [kind] if kind in list(Kind) and (kind != profile.kind or values) else []
        for role in roles:
            chosen[role].append(name)
    lists = {str(role): tuple(names) for role, names in chosen.items()}
    return replace(columns, missing=missing, **lists)  # type: ignore[arg-type]
