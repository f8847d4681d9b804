"""The dated visits that count as the outcome, and the days on which one would have been seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.formats import Format
from cohorts.patient_table import PatientTable

Definition = Literal["", "principal", "any", "listed"]
"""The diagnosis that makes a visit count; or that a table listed it; or "" with no dates at all."""
ED, ADMISSION, WATCHED, DIED = "outcome_ed", "outcome_stay", "watched", "died"
SPANS = pa.schema(
    {"id": pa.string(), "kind": pa.string(), "day": pa.date32(), "until": pa.date32()}
)
NEVER = np.iinfo(np.int32).max
DAYS_A_TABLE_TELLS_OF = 100
"""A table has only the last visit. Further back than this, too many would be hidden behind it."""
# A patient and a day are packed in one number, so that one sorted array holds everyone's time.
STRIDE = 1 << 20


@dataclass(frozen=True)
class OutcomeFacts:
    definition: Definition


OUTCOME_HISTORY = Format("outcome history", OutcomeFacts)


@dataclass(frozen=True, eq=False)
class FollowUp:
    """What became of some patients after their starting dates. Day 1 is the day after.

    `days`, `died` and `possible` have a value a patient. `days` ends at death, at the data's end or
    at the first day that the data would not have shown a visit. `possible` is the days to the
    data's end. The other three have a value for each visit within `days`, by patient and day.
    """

    days: IntArray
    died: BoolArray
    possible: IntArray
    visit_patient: IntArray
    visit_day: IntArray
    visit_is_stay: BoolArray

    def visits(self, within: int = NEVER) -> IntArray:
        """Each patient's number of visits in their first days."""
        return np.bincount(self.visit_patient[self.visit_day <= within], minlength=len(self.days))

    def first_visit(self) -> IntArray:
        """The day of each patient's first visit, or NEVER."""
        first = np.full(len(self.days), NEVER)
        np.minimum.at(first, self.visit_patient, self.visit_day)
        return first


@dataclass(frozen=True, eq=False)
class OutcomeHistory:
    """`rows` follow SPANS: visits, deaths, and the spans in which a patient was WATCHED.

    An ED visit that became a stay is one ADMISSION. A table's listed visits are all ED.
    """

    definition: Definition = ""
    rows: pa.Table = field(default_factory=SPANS.empty_table)

    @classmethod
    def of(cls, table: PatientTable, as_of: date) -> Self:
        """From a table's dates. It watches its current patients, and those who have died."""
        keys = table.keys[table.current() | ~table.alive]
        if "last_hospital_visit" not in keys or keys["last_hospital_visit"].isna().all():
            return cls()
        since = as_of - timedelta(DAYS_A_TABLE_TELLS_OF)
        parts = [keys[["id"]].assign(kind=WATCHED, day=since, until=as_of)]
        for kind, role in ((ED, "last_hospital_visit"), (DIED, "death_date")):
            if role in keys:
                days = keys[role].dt.date
                parts.append(keys[["id"]].assign(kind=kind, day=days, until=days).dropna())
        tables = (pa.Table.from_pandas(each, SPANS, preserve_index=False) for each in parts)
        return cls("listed", pa.concat_tables(tables).replace_schema_metadata())

    @cached_property
    def until(self) -> date | None:
        """The last day on which anyone was watched."""
        ends = self._columns.until[self._columns.watched]
        return np.datetime64(int(ends.max()), "D").item() if len(ends) else None

    @property
    def ids(self) -> pd.Index:
        return self._columns.ids

    @cached_property
    def with_visits(self) -> IntArray:
        """The places in `ids` of those who have ever had a visit."""
        return np.unique(self._columns.visits // STRIDE)

    def follow(self, ids: list[str] | pd.Index, since: date | Sequence[date]) -> FollowUp:
        """Follow patients from one date, or each from their own. The unknown get 0 days."""
        return self.follow_places(places_of(ids, self.ids), since)

    def follow_places(self, patient: IntArray, since: date | Sequence[date]) -> FollowUp:
        """As `follow`, for patients by their place in `ids`, or -1."""
        rows = self._columns
        start = np.broadcast_to(np.array(since, "datetime64[D]").astype(np.int64), len(patient))
        origin = _packed(patient, start)
        watched = np.maximum(rows.watched_until(origin + 1) - origin, 0)
        to_death = rows.death[patient] - start
        days = np.clip(to_death, 0, watched)
        first, last = (np.searchsorted(rows.visits, at, "right") for at in (origin, origin + days))
        whose = np.repeat(np.arange(len(patient)), last - first)
        visit = np.arange(len(whose)) + (last - np.cumsum(last - first))[whose]
        end = np.datetime64(self.until or date.min, "D").astype(np.int64)
        return FollowUp(
            days=days,
            died=to_death <= watched,
            possible=np.maximum(end - start, 0),
            visit_patient=whose,
            visit_day=rows.visits[visit] - origin[whose],
            visit_is_stay=rows.is_stay[visit],
        )

    def updated(self, newer: Self) -> Self:
        """Add newer data. It overrules this on the days that it watched, and only on those.

        A table has only each patient's last visit, so it overrules no visit, and is not added to
        dated records. Records with another definition of the outcome start a new history.
        """
        if newer.definition != self.definition:
            is_weaker = not newer.definition or (newer.definition == "listed" and self.definition)
            return self if is_weaker else newer
        both = pa.concat_tables([self.rows, newer.rows])
        rows, is_new = _Columns.of(both), np.arange(len(both)) >= len(self.rows)
        at = _packed(rows.patient, rows.day)
        overruled = ~is_new & (rows.watched_until(at, among=is_new) >= at)
        overruled &= rows.dead | (newer.definition != "listed")
        told = np.flatnonzero(~rows.watched & ~overruled)
        _, once = np.unique(at[told] * 2 + rows.dead[told], return_index=True)
        starts, ends = rows.spans(rows.watched)
        spans = {
            "id": pa.array(rows.ids).take(starts // STRIDE),
            "kind": pa.repeat(WATCHED, len(starts)),
            "day": _days(starts),
            "until": _days(ends),
        }
        merged = pa.concat_tables([both.take(told[once]), pa.table(spans).cast(SPANS)])
        return type(self)(self.definition, merged)

    def to_bytes(self) -> bytes:
        return OUTCOME_HISTORY.to_parquet(OutcomeFacts(self.definition), self.rows)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        facts, rows = OUTCOME_HISTORY.from_parquet(data)
        return cls(facts.definition, rows.replace_schema_metadata())

    @cached_property
    def _columns(self) -> "_Columns":
        return _Columns.of(self.rows)


@dataclass(frozen=True, eq=False)
class _Columns:
    """The rows as numbers. `patient` is a place in `ids`, and days count from 1970."""

    ids: pd.Index
    patient: IntArray
    day: IntArray
    until: IntArray
    watched: BoolArray
    dead: BoolArray
    admitted: BoolArray

    @classmethod
    def of(cls, rows: pa.Table) -> Self:
        patient, ids = pd.factorize(rows["id"].to_pandas())
        day, until = (rows[name].to_numpy().astype(np.int64) for name in ("day", "until"))
        kind = rows["kind"].to_pandas()
        marks = ((kind == each).to_numpy() for each in (WATCHED, DIED, ADMISSION))
        return cls(pd.Index(ids), patient, day, until, *marks)

    def spans(self, among: BoolArray) -> tuple[IntArray, IntArray]:
        """The packed first and last days of these rows, joined where they touch, in order."""
        starts, ends = (_packed(self.patient[among], at[among]) for at in (self.day, self.until))
        order = np.argsort(starts)
        starts, ends = starts[order], np.maximum.accumulate(ends[order])
        is_first = starts > np.r_[-2, ends[:-1]] + 1
        return starts[is_first], ends[np.roll(is_first, -1)]

    def watched_until(self, at: IntArray, among: BoolArray | None = None) -> IntArray:
        """The end of the span that each packed day is in; an earlier day if it is in none."""
        starts, ends = self._watched if among is None else self.spans(self.watched & among)
        return np.r_[-2 * STRIDE, ends][np.searchsorted(starts, at, "right")]

    @cached_property
    def death(self) -> IntArray:
        """By patient, with a last value for the unknown."""
        death = np.full(len(self.ids) + 1, NEVER)
        np.minimum.at(death, self.patient[self.dead], self.day[self.dead])
        return death

    @cached_property
    def visits(self) -> IntArray:
        return _packed(self.patient, self.day)[self._visit_rows]

    @cached_property
    def is_stay(self) -> BoolArray:
        return self.admitted[self._visit_rows]

    @cached_property
    def _visit_rows(self) -> IntArray:
        rows = np.flatnonzero(~self.watched & ~self.dead)
        return rows[np.argsort(_packed(self.patient[rows], self.day[rows]))]

    @cached_property
    def _watched(self) -> tuple[IntArray, IntArray]:
        return self.spans(self.watched)


def places_of(ids: list[str] | pd.Index, among: list[str] | pd.Index) -> IntArray:
    """Each ID's place among others, or -1."""
    wanted, known = (pa.array(each, pa.large_string()) for each in (ids, among))
    return np.asarray(pc.index_in(wanted, known).fill_null(-1))


def _packed(patient: IntArray, day: IntArray) -> IntArray:
    return patient.astype(np.int64) * STRIDE + STRIDE // 2 + day


def _days(packed: IntArray) -> pa.Array:
    return pa.array((packed % STRIDE - STRIDE // 2).astype(np.int32), pa.date32())
