"""What new data has lost that the live worklist had: patients, their details, source tables."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray
from cohorts.happenings import IN_A_TABLE
from cohorts.outcome_history import places_of
from cohorts.patient_table import PatientTable
from cohorts.records.report import Report
from cohorts.source_kinds import KINDS
from cohorts.tables.cells.names import Names
from scoring.drift.signs import gone_blank, has_dwindled

LARGE_SHARE = 0.2
LEAVING_IN_A_YEAR = 0.4
MOST_THAT_EVER_LEAVE = 0.9
FEWEST_ROWS_OF_A_TABLE = 20
LEAST_KEPT_OF_A_TABLE = 2 / 3


def lost_patients(
    before: PatientTable, then: date, now: PatientTable, today: date
) -> Iterator[str]:
    """Say if too many patients are gone.

    A list may shrink a little. Patients also come and go, more of them as more time passes.
    """
    years = abs((today - then).days) / 365
    gone = int((places_of(pd.Index(before.keys["id"]), pd.Index(now.keys["id"])) < 0).sum())
    usual = min(LARGE_SHARE + LEAVING_IN_A_YEAR * years, MOST_THAT_EVER_LEAVE)
    if len(now) <= (1 - LARGE_SHARE) * len(before):
        yield f"It has {len(now):,} current patients, and the worklist has {len(before):,}."
    elif gone >= usual * len(before):
        yield (
            f"It lacks {gone:,} of the worklist's {len(before):,} patients. "
            "Their IDs may be spelled in another way."
        )


def lost_details(before: PatientTable, now: PatientTable) -> Iterator[str]:
    """Name the details that are absent, blank, or masked by one text for all."""
    spellings = Names(now.details.columns.tolist())
    for name in filter(before.details.__contains__, before.layout.columns.detail):
        old, found = before.details[name], spellings.find(name)
        if found is None:
            if _filled(old).any():
                yield f"“{name}” is absent."
        elif sign := gone_blank(_filled(old), _filled(now.details[found])):
            yield f"“{name}” {sign.text}."
        elif has_dwindled(_differing(old), _differing(now.details[found])):
            yield f"“{name}” has one and the same value for far more patients than before."


def lost_dates(before: PatientTable, now: PatientTable) -> Iterator[str]:
    """Name the columns that events came from, if they are gone."""
    for role in IN_A_TABLE:
        if role in before.keys and role not in now.keys:
            yield f"“{getattr(before.layout.columns, role)}” is absent, so events would be missed."


def other_source(learned: Report | None, now: Report | None) -> str | None:
    """Say if the data is known to be of another kind than the model learned from."""
    if learned is None or now is None or learned.source == now.source:
        return None
    return (
        f"The model learned from {KINDS[learned.source].words}, and this data is from "
        f"{KINDS[now.source].words}. Each sees other visits and drugs, so risks may be wrong."
    )


def lost_tables(before: Report | None, now: Report | None) -> Iterator[str]:
    """Name the source tables that are absent, empty or cut short. A plain table has none."""
    if before is None or now is None or before.source != now.source:
        return
    for name, rows in before.tables.items():
        left = now.tables.get(name, 0)
        if rows and not left:
            state = "empty" if name in now.tables else "absent"
            yield f"The table {name} is {state}. It had {rows:,} rows."
        elif rows >= FEWEST_ROWS_OF_A_TABLE and left < LEAST_KEPT_OF_A_TABLE * rows:
            yield f"The table {name} has {left:,} rows. It had {rows:,}."


def _filled(texts: pd.Series) -> BoolArray:
    return np.asarray(texts.notna() & (texts != ""))


def _differing(texts: pd.Series) -> BoolArray:
    """Which filled rows have a text other than the commonest."""
    codes = pd.factorize(texts[_filled(texts)])[0]
    return np.not_equal(codes, np.bincount(codes, minlength=1).argmax())
