"""The choices for building a cohort from records, on the page and in commands alike."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from asthma_portal.formats import Format, Upgrade
from cohorts.columns import DateOrder

OutcomeDiagnosis = Literal["principal", "any"]


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    """`extract_end` defaults to the latest visit, and `index_date` to `extract_end`."""

    outcome_diagnosis: OutcomeDiagnosis = "principal"
    index_date: date | None = None
    extract_end: date | None = None
    first_year: int | None = None
    date_order: DateOrder | None = None
    accept_unclear: bool = False


OPTIONS = Format("OMOP options", BuildOptions, (Upgrade(),))
