"""Following patients through dated outcomes, against a twin that walks day by day."""

import random
from dataclasses import replace
from datetime import date, timedelta

import pyarrow as pa
import pytest

from cohorts.outcome_history import ADMISSION, DIED, ED, NEVER, SPANS, WATCHED, OutcomeHistory
from cohorts.tables import from_frame
from tests.examples import COLUMNS, example_frame

ZERO = date(2025, 1, 1)


def history_of(rows, definition="principal"):
    """Rows of an ID, a kind, and a first and a last day from ZERO."""
    dated = [(id, kind, ZERO + timedelta(a), ZERO + timedelta(b)) for id, kind, a, b in rows]
    cells = [dict(zip(SPANS.names, row, strict=True)) for row in dated]
    return OutcomeHistory(definition, pa.Table.from_pylist(cells, SPANS))


@pytest.mark.parametrize("seed", range(20))
def test_merged_extracts_follow_patients_as_a_walk_through_the_days_does(seed):
    rng, ids, history, days = random.Random(seed), list("abcde"), OutcomeHistory(), {}
    for _ in range(4):
        rows = []
        for id in rng.sample(ids[:-1], 3):
            first, last = sorted(rng.sample(range(40), 2))
            rows.append((id, WATCHED, first, last))
            for day in range(first, last + 1):
                kind = days[id, day] = rng.choices([None, ED, ADMISSION, DIED], [50, 6, 3, 1])[0]
                rows += [(id, kind, day, day)] if kind else []
        history = OutcomeHistory.from_bytes(history.updated(history_of(rows)).to_bytes())
    starts = [rng.randrange(30) for _ in ids]
    found = history.follow(ids, [ZERO + timedelta(each) for each in starts])
    for at, (id, start) in enumerate(zip(ids, starts, strict=True)):
        day, visits = start, []
        dead = any(days.get((id, each)) == DIED for each in range(start + 1))
        while not dead and (id, day + 1) in days:
            day += 1
            dead = days[id, day] == DIED
            if days[id, day] in (ED, ADMISSION):
                visits.append((day - start, days[id, day] == ADMISSION))
        own = found.visit_patient == at
        assert (found.days[at], found.died[at]) == (day - start, dead)
        assert list(zip(found.visit_day[own], found.visit_is_stay[own], strict=True)) == visits
        assert found.first_visit()[at] == (visits[0][0] if visits else NEVER)
        assert found.visits(5)[at] == sum(day <= 5 for day, _ in visits)


def test_with_no_dates_nobody_is_followed():
    found = OutcomeHistory().updated(OutcomeHistory()).follow(["a"], ZERO)
    assert (found.days, found.possible, found.visits()) == ([0], [0], [0])


def test_tables_are_joined_across_a_quarter_and_no_further():
    def table_on(day, visit):
        frame = example_frame().iloc[::20].assign(visit=visit and str(ZERO + timedelta(visit)))
        table = from_frame(frame, replace(COLUMNS, last_hospital_visit="visit"))
        return OutcomeHistory.of(table, ZERO + timedelta(day))

    history = table_on(30, 10).updated(table_on(60, 10)).updated(table_on(150, 70))
    found = history.updated(table_on(300, 290)).follow(history.ids[:1], ZERO)
    assert (found.days, found.possible, found.visit_day.tolist()) == ([150], [300], [10, 70])
    assert history.updated(table_on(180, None)) is history
    records = history_of([("a", WATCHED, 0, 9)])
    assert history.updated(records) is records.updated(history) is records
