"""The part that each column of a table plays."""

from dataclasses import dataclass, field
from typing import Literal

from asthma_portal.formats import Format, Upgrade
from cohorts.features import Direction, Wording

DateOrder = Literal["month-first", "day-first"]
DecimalMark = Literal[".", ","]


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The choices of the upload page, the command line and `--columns` alike.

    A table of current patients may have no `outcome`. `category` and `number` overrule the kind
    that a column's cells suggest, and `keep` saves a column from being left out. `missing` has
    each column's own stand-ins for a blank, `keep_na` the columns in which `NA` is a value, and
    `wording` is the data dictionary. With a blank `id`, row numbers serve as IDs. `directions` has
    the numbers that may move a risk one way only. `population` and `outcome_definition` say in
    sentences who is in the table and what counts as the outcome, for the model card. With
    `last_period_is_current`, an earlier row with no outcome is of a patient who was lost to view.
    """

    id: str
    outcome: str = ""
    positive: tuple[str, ...] = ()
    period: str | None = None
    age: str | None = None
    risk: str | None = None
    death_date: str | None = None
    last_hospital_visit: str | None = None
    ignore: tuple[str, ...] = ()
    detail: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    subgroup: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    number: tuple[str, ...] = ()
    missing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    keep_na: tuple[str, ...] = ()
    sheet: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    wording: dict[str, Wording] = field(default_factory=dict)
    directions: dict[str, Direction] = field(default_factory=dict)
    population: str = ""
    outcome_definition: str = ""
    last_period_is_current: bool = False


COLUMNS = Format("columns", Columns, upgrades=(Upgrade(), Upgrade()))
