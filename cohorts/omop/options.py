"""The choices of the OMOP page and of `omop_cohort` alike."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from asthma_portal.formats import Format
from cohorts.columns import DateOrder

OutcomeDiagnosis = Literal["principal", "any"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """`extract_end` defaults to the latest visit, and `index_date` to `extract_end`."""

    outcome_diagnosis: OutcomeDiagnosis = "principal"
    index_date: date | None = None
    extract_end: date | None = None
    first_year: int | None = None
    date_order: DateOrder | None = None

    def for_later_extract(self, index_date: date | None = None) -> "Options":
        """What holds for the site, without the dates that held for one extract."""
        return replace(self, index_date=index_date, extract_end=None)


OPTIONS = Format("OMOP options", 1, Options)
