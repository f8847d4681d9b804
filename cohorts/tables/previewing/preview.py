"""A first look at a file: its columns, their proposed roles, and what would go wrong with them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date

import pyarrow as pa

from asthma_portal.errors import InputError
from asthma_portal.formats import Format, Upgrade
from cohorts.columns import Columns
from cohorts.features import Wording
from cohorts.patient_table import Layout
from cohorts.tables.cells.problems import Problem, problems_of
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.previewing.profiles import Profile, profile
from cohorts.tables.previewing.proposals import most_alike, propose, propose_id
from cohorts.tables.reading.choices import choices_found
from cohorts.tables.reading.featureless import without_repeat_forms
from cohorts.tables.reading.loading import from_sheet


@dataclass(frozen=True)
class Preview:
    """What the preview page shows of an upload.

    `problems` are those that the table has under the choices in `columns`.

    A workbook has `sheets` if there is a choice, and `next_sheet` once another is asked for.
    """

    rows: int
    profiles: tuple[Profile, ...]
    columns: Columns
    problems: tuple[Problem, ...] = ()
    notices: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    next_sheet: str | None = None


PREVIEW = Format("preview", Preview, upgrades=(Upgrade(), Upgrade()))


def preview(
    sheet: Sheet, layouts: Iterable[Layout], dictionary: dict[str, Wording], as_of: date | None
) -> Preview:
    """Profiles a sheet and proposes its choices. `layouts` are the program's, newest first."""
    names, earlier = sheet.cells.column_names, most_alike(layouts, sheet.names)
    id_column = propose_id(names, earlier)
    patients = len(sheet.column(id_column).texts) if id_column else len(sheet.rows)
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        profiles = tuple(threads.map(lambda name: profile(sheet.column(name), patients), names))
    columns = propose(profiles, earlier)
    described = choices_found(Columns(id="", wording=dictionary), sheet.names).wording
    sheets = sheet.sheet_names if len(sheet.sheet_names) > 1 else ()
    columns = replace(
        columns, wording=columns.wording | described, sheet=sheet.name if sheets else None
    )
    notices = list(without_repeat_forms(sheet, columns).notices)
    if dictionary:
        notices.append(f"The data dictionary describes {len(described)} of {len(names)} columns.")
    if earlier:
        notices.append("The choices made for an earlier file are filled in. Check any new columns.")
    problems = _problems(sheet, columns, as_of)
    return Preview(len(sheet.rows), profiles, columns, problems, tuple(notices), sheets)


def _problems(sheet: Sheet, columns: Columns, as_of: date | None) -> tuple[Problem, ...]:
    """What an import would refuse, apart from choices that are still open."""
    if columns.outcome and not columns.positive:
        columns = replace(columns, outcome="", ignore=(*columns.ignore, columns.outcome))
    try:
        from_sheet(sheet, columns, as_of=as_of)
    except InputError as error:
        return problems_of(error)
    return ()
