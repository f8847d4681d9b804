"""When each kind of record was arriving, judged from everyone in the extract.

A feed may be absent, begin late, stop or pause. Each is judged on what was recorded by the index
date, so later records never change a feature.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection
from numpy.lib.stride_tricks import sliding_window_view

from asthma_portal.arrays import BoolArray, FloatArray
from cohorts.records.catalog.gaps import Gap
from cohorts.records.reading import SourceTerms

FIRST_DAY = date(1900, 1, 1)
# A stretch of 5 or 13 weeks is silent if it has a tenth of the usual patients, less 3 for chance.
STRETCHES = (5, 13)
SILENT_SHARE, CHANCE = 0.1, 3
# Below this many patients in a stretch, everyone's visits may pause for an honest reason.
BUSY = 500


@dataclass(frozen=True)
class Feed:
    """The rows of `table` that hold `records`. `absent` is the reason if there are none at all.

    Its usual level is the highest that it kept up for `steady` stretches in a row.
    """

    table: str
    records: str
    absent: str = ""
    where: str = "true"
    steady: int = 2


def _core(table: str, records: str, absent: str = "", where: str = "true") -> Feed:
    """Outcomes rest on these, so it takes more to show that one has stopped."""
    return Feed(table, records, absent, where, steady=5)


def _drugs(having: str, where: str) -> Feed:
    return Feed(
        "source.medications", f"drug records with {having}", f"No drug record has {having}.", where
    )


def _visits(having: str, field: str) -> Feed:
    return _core("encounters", f"visits with {having}", f"No visit has {having}.", f"{field} > 0")


# By the need that each meets: see `gaps.needs`.
FEEDS = {
    "visit": _core("encounters", "visits", "There are no visits."),
    "visit ed": _core("encounters", "ED visits", where="ed"),
    "visit stay": _core("encounters", "hospital stays", where="stay"),
    "finding": _core("diagnoses", "diagnoses"),
    "visit provider": _visits("a provider", "provider"),
    "visit site": _visits("a care site", "site"),
    "drug": Feed("source.medications", "drug records", "There are no drug records."),
    "drug value": _drugs("a quantity above 0", "value > 0"),
    "drug supply": _drugs("a days' supply", "supply > 0"),
    "drug refills": _drugs("refills", "refills > 0"),
    "drug provider": _drugs("a prescriber", "provider IS NOT NULL"),
    "procedure": Feed("source.procedures", "procedure records", "There are no procedure records."),
    "measurement": Feed("source.measurements", "measurements", "There are no measurements."),
    "circumstance": Feed("source.observations", "observations"),
    "coverage": Feed("source.coverage", "{coverage}", "There are no {coverage}."),
}
OF_OUTCOMES = ("visit", "visit ed", "visit stay", "finding")


@dataclass(frozen=True, eq=False)
class Feeds:
    """For each feed, its `patients` in each week since `FIRST_DAY`, and the `days` of some records:
    the first and the last of each week."""

    terms: SourceTerms
    patients: dict[str, FloatArray]
    days: dict[str, FloatArray]

    @classmethod
    def of(cls, db: DuckDBPyConnection, terms: SourceTerms) -> "Feeds":
        feeds = cls(terms, {}, {})
        for table in {feed.table for feed in FEEDS.values()} - {"source.coverage"}:
            feeds._count(db, table)
        feeds._count_coverage(db)
        return feeds

    def gaps(self, since: date, until: date) -> Iterator[Gap]:
        """The time after `since` and up to `until` in which a feed had next to nothing."""
        for need, feed in FEEDS.items():
            days = self.days[need]
            if feed.absent and not ((days > _number(since)) & (days <= _number(until))).any():
                yield Gap(
                    need, since + timedelta(1), until, self._worded(feed.absent), is_whole=True
                )
            else:
                yield from self._pauses(need, since, until)

    def hide_outcomes_in(self, year: int) -> Gap | None:
        year_ends = date(year - 1, 12, 31), date(year, 12, 31)
        return next((gap for need in OF_OUTCOMES for gap in self._pauses(need, *year_ends)), None)

    def _pauses(self, need: str, since: date, until: date) -> Iterator[Gap]:
        first, stop = (_number(since) + 7) // 7, (_number(until) + 1) // 7  # Whole weeks only.
        silent = np.zeros(stop - first, bool)
        for weeks in STRETCHES:
            starts, _ = self._silent(need, weeks, first, stop)
            if starts.any():
                no_visits, usual = self._silent("visit", weeks, first, stop)
                silent |= np.convolve(starts & (~no_visits | (usual >= BUSY)), np.ones(weeks)) > 0
        edges = np.flatnonzero(np.diff(silent, prepend=False, append=False)).reshape(-1, 2)
        for begins, ends in (edges + first).tolist():
            start = since + timedelta(1) if begins == first else FIRST_DAY + timedelta(7 * begins)
            end = until if ends == stop else FIRST_DAY + timedelta(7 * ends - 1)
            reason = f"There are next to no {FEEDS[need].records} from about {start} to {end}."
            yield Gap(need, start, end, self._worded(reason))

    def _worded(self, reason: str) -> str:
        return reason.format(coverage=self.terms.coverage)

    def _silent(self, need: str, weeks: int, first: int, stop: int) -> tuple[BoolArray, float]:
        """Whether each stretch within these weeks is silent, by its start; and the usual level."""
        patients, steady = self.patients[need][:stop], FEEDS[need].steady
        before = weeks * steady + max(-first, 0)
        padded = np.pad(patients, (before, stop - len(patients)))
        stretches = np.convolve(padded, np.ones(weeks), "valid")
        in_a_row = sliding_window_view(stretches, weeks * (steady - 1) + 1)[:, ::weeks]
        usual = float(in_a_row.min(axis=1).max())
        return stretches[before + first :] <= SILENT_SHARE * usual - CHANCE, usual

    def _count(self, db: DuckDBPyConnection, table: str) -> None:
        feeds = {need: feed for need, feed in FEEDS.items() if feed.table == table}
        columns = ", ".join(
            f"{measure} FILTER ({feed.where})"
            for feed in feeds.values()
            for measure in ("approx_count_distinct(person)", "min(number)", "max(number)")
        )
        numbered = f"SELECT *, day - DATE '{FIRST_DAY}' AS number FROM {table} WHERE number >= 0"
        found = db.sql(f"SELECT number // 7, {columns} FROM ({numbered}) GROUP BY 1").df()
        weeks, *measures = found.astype(float).to_numpy().T
        for at, need in enumerate(feeds):
            patients, firsts, lasts = measures[3 * at : 3 * at + 3]
            self.patients[need] = np.bincount(weeks.astype(int), patients).astype(float)
            self.days[need] = np.concatenate([firsts, lasts])

    def _count_coverage(self, db: DuckDBPyConnection) -> None:
        """A plan is a state and not an event: it counts as one patient in each longest stretch."""
        spans = db.sql(
            f"SELECT greatest(day - DATE '{FIRST_DAY}', 0) AS first, count() AS plans, "
            f"least(ended, DATE '2300-01-01') - DATE '{FIRST_DAY}' AS last "
            "FROM source.coverage WHERE day IS NOT NULL AND last >= first GROUP BY ALL"
        ).df()
        steps = np.bincount(
            pd.concat([spans["first"], spans["last"] + 1]),
            pd.concat([spans["plans"], -spans["plans"]]),
        )
        active = steps.cumsum().astype(float)
        self.patients["coverage"] = active[::7] / max(STRETCHES)
        self.days["coverage"] = np.flatnonzero(active).astype(float)


def _number(day: date) -> int:
    return (day - FIRST_DAY).days
