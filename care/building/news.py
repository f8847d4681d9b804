"""What a new worklist's data tells that is news, as against history that it is first to show."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from asthma_portal.programs.models import Program
from care.building.ledger import Ledger, NewSighting, Sighting, Watch, as_lists, by_family
from care.models import Enrollment, Entry, Event, LedgerFile, Worklist
from care.workflow import Status
from cohorts.happenings import (
    DAYS_BACK,
    DEATH,
    HOSPITAL,
    HOSPITAL_VISIT,
    UNDATED_DEATH,
    URGENT_CHECK,
)
from cohorts.models import Patient
from cohorts.patient_table import PatientTable
from rules.knowledge import Check
from rules.knowledge.conditions import meeting
from scoring.worklist.ranking import Ranking

DAYS_OF_NEWS_FOR_A_NEWCOMER = 14
DAYS_COMPARED_WITH_RECORDS = 180
DAYS_UNTIL_A_CHECK_IS_NEW_AGAIN = 90


@dataclass(frozen=True)
class News:
    """The changes to raise as events, deaths first, and the ledger once they are.

    `survivors` has the key of the patient into whom each FHIR ID has been merged.
    """

    changes: list[NewSighting]
    ledger: bytes
    survivors: dict[str, int]


def ledger_of(program: Program) -> Ledger:
    stored = LedgerFile.objects.filter(program=program).first()
    return Ledger.from_bytes(stored.file.read()) if stored else Ledger()


def find_news(worklist: Worklist, ranking: Ranking, live: Worklist | None) -> News:
    """Compare a written worklist's data with all that went before. This changes nothing."""
    search = _NewsSearch(worklist, ranking, live if live and not live.from_test_rows else None)
    changes = list(search.ledger.changes(search.found, search.known_until))
    checks = list(search.changed_checks())
    news = [
        *(NewSighting(each) for each in search.deaths(changes)),
        *search.redated_deaths(),
        *(each for each in changes if each.now.kind != DEATH and search.is_told(each)),
        *(NewSighting(each) for each, is_news in checks if is_news),
    ]
    seen = [*(each.now for each in changes), *(each for each, _ in checks)]
    ledger = search.ledger.extended(search.watch, seen).to_bytes()
    return News(search.of_listed_patients(news), ledger, search.survivors)


class _NewsSearch:
    """`before` is the live worklist, unless this is the first of current patients."""

    def __init__(self, worklist: Worklist, ranking: Ranking, before: Worklist | None) -> None:
        self.worklist, self.table, self.before = worklist, ranking.table, before
        self.known_until = before.dated if before else date.max
        self.ledger = ledger_of(worklist.program)
        self.keys = Patient.objects.keys(worklist.program)
        enrollments = Enrollment.objects.filter(program=worklist.program)
        self.statuses = dict(enrollments.values_list("patient", "status"))
        happenings = worklist.require_cohort().happenings()
        merged = happenings.survivors.items()
        self.survivors = {old: self.keys[id] for old, id in merged if id in self.keys}
        self.all = [
            Sighting(key, kind, what, day, until, source, for_condition, day, worklist.pk)
            for id, kind, what, day, until, source, for_condition in zip(
                *as_lists(happenings.rows), strict=True
            )
            if (key := self.keys.get(id))
        ]
        # The dead stay out of the ledger, so that a death that proves a mistake has hidden nothing.
        self.found = [each for each in self.all if self.statuses.get(each.patient) != Status.DIED]
        latest = max((each.day for each in self.found), default=date.min + timedelta(DAYS_BACK))
        since = min(latest, worklist.dated) - timedelta(DAYS_BACK)
        since = max([since, *(each.since for each in self.ledger.watches)])
        self.watch = Watch(worklist.pk, happenings.kinds, since, max(self.keys.values(), default=0))

    def is_told(self, change: NewSighting) -> bool:
        """A table's last visit that moves back in time is a correction, not another visit."""
        now = change.now
        if now.kind == HOSPITAL_VISIT and not change.earlier:
            known = self._known.get((now.patient, now.family), [])
            if any(each.day > now.day for each in known):
                return False
        is_different = change.is_new or change.gains_condition or change.is_redated
        return is_different and self.is_news(now)

    def is_news(self, sighting: Sighting) -> bool:
        """A late record is news only if earlier data would have shown it, had it been there."""
        if self.before is None or sighting.day <= self.watch.since:
            return False
        days_late = (self.known_until - sighting.day).days
        if sighting.kind not in self._watched:
            return days_late < 0 or self._was_not_recorded(sighting)
        is_newcomer = sighting.patient > self._watched[sighting.kind]
        return not is_newcomer or days_late < DAYS_OF_NEWS_FOR_A_NEWCOMER

    def deaths(self, changes: list[NewSighting]) -> list[Sighting]:
        """The death of anyone whom the portal shows as alive is news, however old it is."""
        changed = {each.now.facts for each in changes if each.now.kind == DEATH}
        return [
            each
            for each in self.found
            if each.kind == DEATH
            and (
                each.patient in self.statuses
                or each.patient in self._ranked_before
                or (each.facts in changed and self.is_news(each))
            )
        ]

    def redated_deaths(self) -> Iterator[NewSighting]:
        """Each death that was told, and that the data now gives another date."""
        events = Event.objects.filter(program=self.worklist.program, kind=DEATH).order_by("pk")
        told = {event.patient_id: event for event in events}
        for each in self.all:
            if each.kind != DEATH or each.what == UNDATED_DEATH:
                continue
            event, is_dead = told.get(each.patient), self.statuses.get(each.patient) == Status.DIED
            if is_dead and event and (event.day, event.what) != (each.day, each.what):
                now = each._replace(first_day=event.first_day)
                yield NewSighting(now, [now._replace(day=event.day)])

    def changed_checks(self) -> Iterator[tuple[Sighting, bool]]:
        """Each urgent check that a patient has begun or ceased to meet, and whether that is news.

        Today's checks are tried on both sets of data, so a new check is not newly met by all.
        Data older than the list before it tells nothing new.
        """
        urgent = [each for each in self.worklist.release.knowledge.checks if each.urgent]
        if self.before is None or not urgent or self.worklist.dated < self.before.dated:
            return
        earlier, day = self.before.ranking().table, self.worklist.dated
        ids, rows = (
            self.table.ids,
            pd.Index(earlier.ids).get_indexer(pd.Index(self.table.keys["id"])),
        )
        recent = day - timedelta(DAYS_UNTIL_A_CHECK_IS_NEW_AGAIN)
        lately = by_family(
            each
            for each in self.ledger.sightings
            if each.kind == URGENT_CHECK and each.day > recent
        )
        for check in filter(lambda each: _can_be_tried(each, earlier), urgent):
            now, then = meeting(check.items, self.table), meeting(check.items, earlier)[rows]
            for row in np.flatnonzero((now != then) & (rows >= 0)):
                patient, what = self.keys[ids[row]], f"Urgent check: {check.name}"
                seen = Sighting(
                    patient, URGENT_CHECK, what, day, day, 0, False, day, self.worklist.pk
                )
                yield seen, bool(now[row]) and (patient, seen.family) not in lately

    def of_listed_patients(self, news: list[NewSighting]) -> list[NewSighting]:
        """Leave out anyone whom only test rows or an undone refresh ever showed."""
        others = {each.now.patient for each in news}.difference(self.statuses)
        others = others and others.difference(map(self.keys.get, self.table.ids))
        past = Entry.objects.filter(worklist__in_history=True, worklist__from_test_rows=False)
        others.difference_update(past.filter(patient__in=others).values_list("patient", flat=True))
        return [each for each in news if each.now.patient not in others]

    def _was_not_recorded(self, sighting: Sighting) -> bool:
        """Whether the data before, though it told of no events, has records that lack this one."""
        recorded = self._recorded.get("hospital" if sighting.kind in HOSPITAL else "drug", set())
        return (
            bool(recorded)
            and sighting.patient in self._ranked_before
            and (self.known_until - sighting.day).days < DAYS_COMPARED_WITH_RECORDS
            and (sighting.patient, sighting.day) not in recorded
        )

    @cached_property
    def _recorded(self) -> dict[str, set[tuple[int | None, date]]]:
        """By tag, the days of each patient's latest records in the data before."""
        if self.before is None or not (file := self.before.require_cohort().record_file()):
            return {}
        since, period = self.known_until - timedelta(DAYS_COMPARED_WITH_RECORDS), self.before.period
        return {
            tag: {(self.keys.get(id), day) for id, day in file.days_with(tag, period, since)}
            for tag in ("hospital", "drug")
        }

    @cached_property
    def _ranked_before(self) -> set[int]:
        ids = self.before.ranking().table.ids if self.before else []
        return {self.keys[id] for id in ids}

    @cached_property
    def _watched(self) -> dict[str, int]:
        """For each kind, the last patient who has been watched for it."""
        return {kind: each.last_patient for each in self.ledger.watches for kind in each.kinds}

    @cached_property
    def _known(self) -> dict[tuple[int, str], list[Sighting]]:
        return by_family(self.ledger.sightings)


def _can_be_tried(check: Check, table: PatientTable) -> bool:
    return all(
        item.feature in table.values and table.values[item.feature].notna().any()
        for item in check.items
    )
