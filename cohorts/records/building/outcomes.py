"""The dated outcomes of the past years, from the records, for following patients forward."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta

import pyarrow as pa
from duckdb import DuckDBPyConnection

from cohorts.outcome_history import ADMISSION, DIED, ED, SPANS, WATCHED, OutcomeHistory
from cohorts.records.building.feeds import OF_OUTCOMES, Feeds
from cohorts.records.building.periods import YearSpan
from cohorts.records.catalog.gaps import Gap
from cohorts.records.database import script
from cohorts.records.options import OutcomeDiagnosis

DAYS_KEPT = 5 * 366
STRAY_SHARE = 0.01
"""The extract is taken to begin after this share of its visits, as a few may be far older."""
STRETCHES = pa.schema({"first": pa.date32(), "last": pa.date32()})
DAY = timedelta(1)


def outcome_history(
    db: DuckDBPyConnection, span: YearSpan, feeds: Feeds, diagnosis: OutcomeDiagnosis
) -> OutcomeHistory:
    """Needs the table `known_ids`. An index date that someone chose hides all that is later."""
    until = min(span.extract_end, span.index_date)
    [(begins,)] = db.execute(
        f"SELECT quantile_disc(day, {STRAY_SHARE}) FROM encounters WHERE day <= ?", [until]
    ).fetchall()
    since = max(begins or until, until - timedelta(DAYS_KEPT))
    gaps = [gap for gap in feeds.gaps(since - 7 * DAY, until) if gap.need in OF_OUTCOMES]
    stretches = list(_between(gaps, since, until))
    db.from_arrow(pa.Table.from_pylist(stretches, STRETCHES)).create("stretches")
    names = {"ed": ED, "admission": ADMISSION, "died": DIED, "watched": WATCHED}
    rows = db.sql(script(__file__, "outcomes"), params={"since": since, "until": until, **names})
    return OutcomeHistory(diagnosis, rows.to_arrow_table().cast(SPANS))


def _between(gaps: Iterable[Gap], first: date, last: date) -> Iterator[dict[str, date]]:
    for start, end in [*sorted((gap.start, gap.end) for gap in gaps), (last + DAY, last)]:
        if first < start:
            yield {"first": first, "last": start - DAY}
        first = max(first, end + DAY)
