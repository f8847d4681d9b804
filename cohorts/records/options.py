"""The choices for building a cohort from records, on the page and in commands alike."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal, Self
from zoneinfo import available_timezones

from asthma_portal.errors import InputError
from asthma_portal.formats import Format, Upgrade
from asthma_portal.process import environment
from cohorts.columns import DateOrder
from cohorts.records.codes.mapping import MappedCode

OutcomeDiagnosis = Literal["principal", "any"]
RUN_OUT_DAYS = 90
LONGEST_RUN_OUT = 730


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

    def checked(self) -> Self:
        """Refuses a value that no build could use."""
        if self.time_zone and self.time_zone not in available_timezones():
            raise InputError(f"“{self.time_zone}” is not a time zone, such as America/Denver.")
        if not 0 <= self.run_out_days <= LONGEST_RUN_OUT:
            raise InputError(f"The run-out of claims must be from 0 to {LONGEST_RUN_OUT} days.")
        return self


def without_flags(message: str) -> str:
    """A message for a page. In a terminal it names an option in brackets."""
    return re.sub(r" \(--[a-z -]+\)", "", message)


def site_options() -> BuildOptions:
    """The defaults, with the installation's time zone. UTC is only the lack of one."""
    zone = environment.time_zone("TIME_ZONE", default="UTC")
    return BuildOptions(time_zone=None if zone == "UTC" else zone)


OPTIONS = Format("OMOP options", BuildOptions, (Upgrade(), Upgrade()))
