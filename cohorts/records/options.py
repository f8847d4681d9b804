"""The choices for building a cohort from records, on the page and in commands alike."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from asthma_portal.formats import Format, Upgrade
from cohorts.columns import DateOrder
from cohorts.records.codes.mapping import MappedCode

OutcomeDiagnosis = Literal["principal", "any"]
RUN_OUT_DAYS = 90


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    """`extract_end` defaults to the latest visit, and `index_date` to `extract_end`.

    In FHIR, `mrn_system` names the identifier that staff know a patient by, and a time's day is
    taken in `time_zone`, or else as it is written. Claims of the last `run_out_days` are
    still coming in.
    """

    outcome_diagnosis: OutcomeDiagnosis = "principal"
    index_date: date | None = None
    extract_end: date | None = None
    first_year: int | None = None
    date_order: DateOrder | None = None
    accept_unclear: bool = False
    mrn_system: str | None = None
    time_zone: str | None = None
    run_out_days: int = RUN_OUT_DAYS
    mapping: tuple[MappedCode, ...] = ()


OPTIONS = Format("OMOP options", BuildOptions, (Upgrade(), Upgrade()))
