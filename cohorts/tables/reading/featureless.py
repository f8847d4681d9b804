"""Rows that say nothing of a patient's risk, and so are never ranked."""

from dataclasses import replace
from functools import partial

from asthma_portal.plurals import count_of
from cohorts.columns import Columns
from cohorts.patient_table import PatientTable
from cohorts.tables.cells.problems import Problem, TableError, listed
from cohorts.tables.cells.sheet import Sheet

REPEAT_FORM = ("redcap_repeat_instrument", "Repeat Instrument")
NOBODY_TO_RANK = Problem("Every current row is blank in all features, so nobody can be ranked.")


def without_repeat_forms(sheet: Sheet, columns: Columns) -> Sheet:
    """Leaves out REDCap's extra rows for repeating forms, unless the form holds the outcome."""
    if not (name := next(filter(None, map(sheet.names.find, REPEAT_FORM)), None)):
        return sheet
    forms = sheet.column(name)
    extra = forms.filled.copy()
    if outcome := sheet.names.find(columns.outcome):
        outcomes = sheet.column(outcome)
        extra[forms.codes[outcomes.filled[outcomes.codes]]] = False
    rows = extra[forms.codes]
    if rows.all() or not rows.any():
        return sheet
    notice = (
        f"Left out: {count_of(rows.sum(), 'row')} that REDCap added for repeating forms "
        f"({listed(forms.texts.filter(extra).to_pylist())} in {name}). They have none of a "
        "patient's other features, and are not ranked."
    )
    return replace(
        sheet,
        cells=sheet.cells.filter(~rows),
        rows=sheet.rows[~rows],
        notices=(*sheet.notices, notice),
    )


def without_featureless(table: PatientTable, trained: PatientTable) -> PatientTable:
    """Leaves out current rows that are blank in every feature that a model could learn from.

    Those are the features that vary among the rows of `trained` that have an outcome.
    The rows of the dead stay, to tell of their deaths.
    """
    learned = filter(partial(_can_be_learned, trained), table.values.columns)
    empty = table.featureless(learned, among=~table.labelled & table.alive)
    if not empty.any():
        return table
    if not (names := [name for name in table.values.columns if _can_be_learned(trained, name)]):
        return table
    if empty.all():
        raise TableError(NOBODY_TO_RANK)
    notice = (
        f"Left out and not ranked: {count_of(empty.sum(), 'current row')} with no features. "
        f"Each is blank in all of {listed(names)}."
    )
    layout = replace(
        table.layout,
        notices=(*table.layout.notices, notice),
        featureless=table.layout.featureless + int(empty.sum()),
    )
    return replace(table, layout=layout).take(~empty)


def require_current(table: PatientTable) -> None:
    """Refuses a table whose current rows all came with no features, lest older ones stand in."""
    if table.layout.featureless and table.labelled.all():
        raise TableError(NOBODY_TO_RANK)


def _can_be_learned(table: PatientTable, name: str) -> bool:
    """Whether a feature varies. REDCap's own columns do not count: it fills them in every row."""
    cells = table.values[name]
    if table.labelled.any():
        return not name.startswith("redcap_") and cells[table.labelled].nunique(dropna=False) > 1
    return not name.startswith("redcap_") and bool(cells.notna().any())
