"""A patient at a glance: their recent medicines, and their latest visits and results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohorts.records.catalog.definitions import tagged
from cohorts.records.history.lines import RecordLine, lines_of
from cohorts.records.history.patient import History

RECENT_MONTHS = 6


@dataclass(frozen=True)
class SnapshotCell:
    """Records, each with a few words on it. `note` says that there is none, or data is absent."""

    label: str
    found: list[tuple[RecordLine, str]]
    note: str


@dataclass(frozen=True)
class Snapshot:
    year: int
    medicines: SnapshotCell
    latest: list[SnapshotCell]


def snapshot_of(history: History) -> Snapshot | None:
    """None if the condition declares none."""
    if (parts := history.condition.snapshot) is None:
        return None
    latest = [_latest(history, *each) for each in parts.latest.items()]
    medicines = _medicines(history, parts.medicines, parts.roles)
    return Snapshot(history.index_date.year, medicines, latest)


def _medicines(history: History, feature: str, roles: dict[str, str]) -> SnapshotCell:
    """Each class of drug's last order, if it or its supply with refills falls in recent months."""
    orders = _chosen(history, feature)
    since = pd.Timestamp(history.index_date) - pd.DateOffset(months=RECENT_MONTHS)
    supplied = orders["supply"].fillna(0) * (1 + orders["refills"].fillna(0))
    days_before = [(since.date() - day).days for day in orders["day"]]
    running = orders["days_ago"] < (history.index_date - since.date()).days
    orders = orders[running | (supplied > days_before)].drop_duplicates("tags", keep="last")
    lines = lines_of(orders, {}, history.condition)
    by_place: dict[int, tuple[RecordLine, str]] = {}
    for tag, role in roles.items():
        for place in np.flatnonzero(tagged(orders, tag)).tolist():
            by_place.setdefault(place, (lines[place], role))
    found = list(by_place.values())
    label = f"{history.condition.name} medicines in the past {RECENT_MONTHS} months"
    note = _note(history, feature, found=bool(found), none="None recorded")
    return SnapshotCell(label[:1].upper() + label[1:], found, note)


def _latest(history: History, label: str, feature: str) -> SnapshotCell:
    """The latest record, with a reading's value, or what a visit was for."""
    last = _chosen(history, feature).tail(1).assign(site_name=None, provider_name=None)
    if history.condition.definitions[feature].of.startswith("visit"):
        last["value"] = np.nan  # A stay's length would read as its ED visit's.
    lines = lines_of(last, history.units, history.condition) if len(last) else []
    found = [(line, line.details) for line in lines]
    note = _note(history, feature, found=bool(found), none="None in the past year")
    return SnapshotCell(label, found, note)


def _chosen(history: History, feature: str) -> pd.DataFrame:
    chosen = history.condition.definitions[feature].chosen(history.records)
    return history.records[chosen].sort_values("day", kind="stable")


def _note(history: History, feature: str, *, found: bool, none: str) -> str:
    gaps = history.gaps_in(history.condition.definitions[feature])
    if not gaps:
        return "" if found else none
    if found:
        return "Some data is absent"
    return "No data" if any(gap.is_whole for gap in gaps) else "No data for part of the year"
