"""The periods of a cohort: calendar years, and then the 12 months up to the index date."""

from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.omop.options import Options

EARLIEST_YEAR = 1900
THINNED = 0.25
ENOUGH_VISITS = 1000


@dataclass(frozen=True)
class Span:
    """Follow-up runs to `extract_end`. Observation periods are no guide: many end at the last
    visit, which would leave out every patient who then stayed well."""

    first_year: int
    extract_end: date
    index_date: date

    @classmethod
    def of(cls, db: DuckDBPyConnection, options: Options) -> "Span":
        [(latest_visit,)] = db.sql("SELECT max(day) FROM encounters").fetchall()
        if latest_visit is None:
            raise InputError("No visit in the extract has both a date and a known person_id.")
        end = options.extract_end or latest_visit
        span = cls(options.first_year or EARLIEST_YEAR, end, options.index_date or end)
        if not EARLIEST_YEAR <= span.first_year <= span.index_date.year:
            raise InputError(
                f"The first year must be from {EARLIEST_YEAR} to that of the index date, "
                f"{span.index_date}."
            )
        return span

    def index_date_in(self, year: int) -> date:
        return min(date(year, 12, 31), self.index_date)

    def create_periods(self, db: DuckDBPyConnection) -> None:
        """A period is `followed` if the whole next year lies before both dates."""
        years = range(self.first_year, self.index_date.year + 1)
        known_until = min(self.extract_end, self.index_date)
        periods = {
            "year": years,
            "since": [year_before(self.index_date_in(year)) for year in years],
            "index_date": [self.index_date_in(year) for year in years],
            "followed": [(year + 1, 12, 31) <= known_until.timetuple()[:3] for year in years],
        }
        db.from_arrow(pa.table(periods)).create("periods")

    def notices(self, db: DuckDBPyConnection) -> list[str]:
        """One mistyped or scheduled visit can put the default end long after the real one."""
        last = "day > $end - 90 AND day <= $end"
        [(recent, visits, days)] = db.execute(
            f"SELECT count() FILTER ({last}), count(), max(day) - median(day)::DATE FROM encounters",
            {"end": max(self.extract_end, self.index_date)},
        ).fetchall()
        usual = visits / 2 * 90 / max(days, 90)
        if visits < ENOUGH_VISITS or recent >= THINNED * usual:
            return []
        return [
            f"The 90 days up to {max(self.extract_end, self.index_date)} have only {recent:,} of "
            f"the {visits:,} visits. If the extract really ends earlier, set its end date; "
            "otherwise time with no data counts as time with no hospital visit."
        ]


def year_before(day: date) -> date:
    if (day.month, day.day) == (2, 29):
        day -= timedelta(days=1)
    return day.replace(year=day.year - 1)
