"""A ranking as lines of the worklist, written in batches."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from functools import cache

import msgspec
import numpy as np
import pandas as pd
from django.db import connection
from django.utils import timezone

from asthma_portal.arrays import IntArray
from asthma_portal.files.models import StoredFile
from asthma_portal.inserting import insert_columns
from asthma_portal.progress import Progress
from care.building.sources import RankedCohort
from care.models import Entry, Worklist
from care.models.names import detail_labels, display_name, searchable
from care.models.worklists import LONGEST_NAME, REASONS_STORED
from cohorts.models import Patient
from cohorts.patient_table import PatientTable
from scoring.worklist.explanations import first_reasons
from scoring.worklist.flagging import Flagging
from scoring.worklist.ranking import Ranking

WRITTEN_AT_ONCE = 2_500
RANKS_IN_A_BAND = 40_000
MOST_VALUES_IN_A_GROUP = 50

Groups = list[tuple[str, list[str]]]


def groups_of(table: PatientTable) -> Groups:
    """The details that many patients share, such as a clinic, and so can be filtered by."""
    values = {name: column.unique() for name, column in _details(table).items()}
    most = min(MOST_VALUES_IN_A_GROUP, len(table) // 4)
    return [
        (str(name), sorted(filter(None, found)))
        for name, found in values.items()
        if 1 < len(found) <= most
    ]


def write_worklist(
    worklist: Worklist, source: RankedCohort, flagged_since: dict[int, datetime], progress: Progress
) -> None:
    """Save a worklist, its ranking and its entries. `flagged_since` carries over, by patient."""
    program, release, ranking = worklist.program, worklist.release, source.ranking
    top, model = range(min(ranking.flagged, REASONS_STORED)), release.analysis.risk_model()
    with ThreadPoolExecutor(2) as aside:
        file = None if source.is_stored else aside.submit(ranking.to_bytes)
        reasons = aside.submit(first_reasons, ranking, model, release.explainer(), top)
        patients = np.array(Patient.objects.register(program, ranking.table.ids), int)
        if file:
            worklist.ranking_file = StoredFile.objects.store(program, "worklist", file.result())
        worklist.save()
        _write_entries(worklist, ranking, patients, reasons, flagged_since, progress)


def _write_entries(
    worklist: Worklist,
    ranking: Ranking,
    patients: IntArray,
    reasons: Future[list[str]],
    flagged_since: dict[int, datetime],
    progress: Progress,
) -> None:
    table, stored, now = ranking.table, min(ranking.flagged, REASONS_STORED), timezone.now()
    ids, details = np.array(table.ids, object), _details(table)
    exclusions = np.array(Flagging.from_json(worklist.flagging).exclusion_names(table), object)
    as_stored = cache(connection.ops.adapt_datetimefield_value)
    batches = _in_writing_order(patients)
    for done, rows in enumerate(batches):
        progress("Writing the worklist", done / len(batches))
        keys = patients[rows].tolist()
        columns = {
            "worklist_id": [worklist.pk] * len(rows),
            "patient_id": keys,
            "rank": (rows + 1).tolist(),
            "risk": ranking.risk[rows].tolist(),
            "exclusion": exclusions[rows].tolist(),
            **_from_details(worklist, ids[rows].tolist(), details.iloc[rows]),
            "flagged_since": [
                as_stored(flagged_since.get(key, now)) if is_flagged else None
                for key, is_flagged in zip(keys, (rows < ranking.flagged).tolist(), strict=True)
            ],
            "first_reason": [
                reasons.result()[row] if row < stored else "" for row in rows.tolist()
            ],
        }
        insert_columns(Entry, columns)


def _in_writing_order(patients: IntArray) -> list[IntArray]:
    """Batches of rows that are near in both rank and patient, so each rewrites few index pages.

    The top of the list comes last, by when its reasons are ready.
    """
    order = np.lexsort((patients, -(np.arange(len(patients)) // RANKS_IN_A_BAND)))
    return np.array_split(order, 1 + len(order) // WRITTEN_AT_ONCE)


def _from_details(
    worklist: Worklist, ids: list[str], details: pd.DataFrame
) -> dict[str, Sequence[object]]:
    """What entries hold of their patients' details. Each different value is worked on once."""
    tokens = worklist.group_tokens()
    columns = {str(label): column.tolist() for label, column in details.items()}

    def by_row(of: Callable[[str, str], str]) -> Iterator[tuple[str, ...]]:
        found = [[""] * len(ids)]
        for label, values in columns.items():
            found.append(list(map({v: of(label, v) for v in set(values)}.__getitem__, values)))
        return zip(*found, strict=True)

    names, stored = [], []
    for id, *values in zip(ids, *columns.values(), strict=True):
        own = [pair for pair in zip(columns, values, strict=True) if pair[1]]
        names.append((display_name(own) or id)[:LONGEST_NAME])
        stored.append(msgspec.json.encode(own).decode())
    searched = by_row(lambda _, value: searchable(value))
    return {
        "groups": list(map("".join, by_row(lambda *pair: tokens.get(pair, "")))),
        "search": [searchable(id) + " ".join(own) for id, own in zip(ids, searched, strict=True)],
        "name": names,
        "details": stored,
    }


def _details(table: PatientTable) -> pd.DataFrame:
    """The columns that the admin chose to show, under their labels. A blank is ""."""
    labels = detail_labels(table)
    return table.details[list(labels)].astype(object).fillna("").rename(columns=labels)
