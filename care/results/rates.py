"""ED visits and admissions between two dates, added up from what the refreshes have stored."""

from dataclasses import dataclass
from datetime import date, timedelta

from scoring.monitoring.findings import MonitoringFindings

DAYS_A_YEAR = 365.25


@dataclass
class Rates:
    """Each day counts a group as the latest followed list had it. Rates are per 100 a year."""

    group: str
    first: date
    last: date
    days: int = 0
    ed_visits: int = 0
    stays: int = 0

    @property
    def years(self) -> float:
        return self.days / DAYS_A_YEAR

    @property
    def ed_rate(self) -> float:
        return 100 * self.ed_visits / self.years

    @property
    def stay_rate(self) -> float:
        return 100 * self.stays / self.years


def hospital_rates(
    findings: MonitoringFindings, start: date | None, end: date | None
) -> list[Rates]:
    """Only groups that were followed on some of these days."""
    found: dict[str, Rates] = {}
    for own in findings.lists:
        skipped = max(0, (start - own.dated).days - 1) if start else 0
        days = slice(skipped, max(0, (end - own.dated).days) if end else None)
        for group, daily in own.daily.items():
            if any(patients := daily.patients[days]):
                first = own.dated + timedelta(skipped + 1)
                rates = found.setdefault(group, Rates(group, first, first))
                rates.last = first + timedelta(len(patients) - 1)
                rates.days += sum(patients)
                rates.ed_visits += sum(daily.ed_visits[days])
                rates.stays += sum(daily.stays[days])
    return list(found.values())
