"""The periods of a cohort: calendar years, and then the 12 months up to the index date."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.records.building.feeds import Feeds
from cohorts.records.catalog.gaps import Gap
from cohorts.records.database import script
from cohorts.records.options import BuildOptions
from cohorts.records.reading import SourceTerms

EARLIEST_YEAR = 1900
QUARTER_DAYS = 90
STRAY_SHARE = 0.001
THINNED = 0.25
ENOUGH_VISITS = 1000


@dataclass(frozen=True)
class YearSpan:
    """Follow-up runs to `extract_end`. A patient's last record is no guide: to stop there
    would leave out everyone who then stayed well."""

    first_year: int
    extract_end: date
    index_date: date

    @classmethod
    def of(cls, db: DuckDBPyConnection, options: BuildOptions, terms: SourceTerms) -> "YearSpan":
        limits = {"today": date.today(), "gap": QUARTER_DAYS, "share": STRAY_SHARE}
        [(latest_visit,)] = db.sql(script(__file__, "latest_visit"), params=limits).fetchall()
        if latest_visit is None:
            raise InputError(
                f"No visit in the extract has both a date and a known {terms.person_id}."
            )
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

    def create_periods(self, db: DuckDBPyConnection, feeds: Feeds) -> dict[int, Gap]:
        """A period is `followed` if the whole next year lies before both dates, and has no gap
        that would hide a poor outcome. Gives those gaps, by the period's year."""
        found = db.sql("SELECT DISTINCT year(day) FROM diagnoses WHERE of_condition").fetchall()
        diagnosed = {year for (year,) in found}
        years = range(self.first_year, self.index_date.year + 1)
        known_until = min(self.extract_end, self.index_date).timetuple()[:3]
        past = {year for year in years if (year + 1, 12, 31) <= known_until}
        hidden = {
            year: gap
            for year in sorted(past & diagnosed)
            if (gap := feeds.hide_outcomes_in(year + 1))
        }
        periods = {
            "year": years,
            "since": [year_before(self.index_date_in(year)) for year in years],
            "index_date": [self.index_date_in(year) for year in years],
            "followed": [year in past and year not in hidden for year in years],
        }
        db.from_arrow(pa.table(periods)).create("periods")
        return hidden

    def notices(self, db: DuckDBPyConnection, options: BuildOptions) -> Iterator[str]:
        end = max(self.extract_end, self.index_date)
        [(later, recent, visits, days)] = db.execute(
            "SELECT count() FILTER (day > $end), "
            "count() FILTER (day > $end - $gap AND day <= $end), "
            "count(), $end - median(day)::DATE FROM encounters",
            {"end": end, "gap": QUARTER_DAYS},
        ).fetchall()
        usual = visits / 2 * QUARTER_DAYS / max(days, QUARTER_DAYS)
        if visits >= ENOUGH_VISITS and recent < THINNED * usual:
            yield (
                f"The {QUARTER_DAYS} days up to {end} have only {recent:,} of the {visits:,} "
                "visits. If the extract really ends earlier, set its end date; otherwise time "
                "with no data counts as time with no hospital visit."
            )
        if options.extract_end or options.index_date:
            return
        if later:
            yield (
                f"The extract is taken to end on {end}. Visits after that ({later:,}) lie in the "
                "future or long after all the others. If they are real, set its end date."
            )
        if end.month == 12 and end.day < 31:
            yield (
                f"The latest visit is on {end}, so the outcomes of {end.year} are not complete. "
                f"If the extract covers the whole year, set its end date to {end.year}-12-31."
            )


def year_before(day: date) -> date:
    if (day.month, day.day) == (2, 29):
        day -= timedelta(days=1)
    return day.replace(year=day.year - 1)
