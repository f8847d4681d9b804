"""The periods of a cohort: calendar years, and then the 12 months up to the index date."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from asthma_portal.plurals import count_of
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
    would leave out everyone who then stayed well.

    `received` is the day on which the latest record arrived, in a source whose records come late.
    """

    first_year: int
    extract_end: date
    index_date: date
    latest_visit: date
    received: date | None

    @classmethod
    def of(cls, db: DuckDBPyConnection, options: BuildOptions, terms: SourceTerms) -> "YearSpan":
        latest_visit, received = _latest(db, received=False), _latest(db, received=True)
        if latest_visit is None:
            raise InputError(
                f"No visit in the extract has both a date and a known {terms.person_id}."
            )
        end = options.extract_end or min(latest_visit, _run_out(received, options))
        first_year = options.first_year or EARLIEST_YEAR
        span = cls(first_year, end, options.index_date or end, latest_visit, received)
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
        if self.received:
            yield self._about_run_out(db, options)
        if options.extract_end or options.index_date or end < self.latest_visit:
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

    def _about_run_out(self, db: DuckDBPyConnection, options: BuildOptions) -> str:
        complete = _run_out(self.received, options)
        said = (
            f"Claims come late, and the latest is of {self.received}. With a run-out of "
            f"{count_of(options.run_out_days, 'day')}, they are complete up to {complete}."
        )
        if (chosen := max(self.extract_end, self.index_date)) > complete:
            return (
                f"{said} The date that was set, {chosen}, is later, so counts that reach past "
                f"{complete} may be too low."
            )
        if self.index_date != complete or complete >= self.latest_visit:
            return said
        [(newer,)] = db.execute(
            "SELECT count() FROM (SELECT person FROM diagnoses WHERE of_condition AND day > ? "
            "EXCEPT SELECT person FROM candidates WHERE index_date = ?)",
            [complete, complete],
        ).fetchall()
        return (
            f"{said} So outcomes are followed to that day, and current patients are described by "
            f"the 12 months up to it. Patients who were diagnosed since, and have no current row: "
            f"{newer:,}. If later claims are complete too, set the extract's end date."
        )


def _latest(db: DuckDBPyConnection, *, received: bool) -> date | None:
    limits = {"today": date.today(), "gap": QUARTER_DAYS, "share": STRAY_SHARE}
    found = db.sql(script(__file__, "latest_visit"), params=limits | {"received": received})
    day: date | None = found.fetchall()[0][0]
    return day


def _run_out(received: date | None, options: BuildOptions) -> date:
    """The last day whose records have had time to arrive."""
    return received - timedelta(options.run_out_days) if received else date.max


def year_before(day: date) -> date:
    if (day.month, day.day) == (2, 29):
        day -= timedelta(days=1)
    return day.replace(year=day.year - 1)
