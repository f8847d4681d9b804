"""A ranking as lines of the worklist, written in batches."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import chain

import msgspec
import pandas as pd
from django.db import connection
from django.utils import timezone

from asthma_portal.inserting import insert_columns
from asthma_portal.progress import Progress
from care.models import Entry, Worklist
from care.models.names import detail_labels, display_name, searchable
from care.models.worklists import LONGEST_NAME
from cohorts.models import Patient
from cohorts.patient_table import PatientTable
from curation.models import Release
from scoring.worklist.explanations import first_reasons
from scoring.worklist.flagging import Flagging
from scoring.worklist.ranking import Ranking

WRITTEN_AT_ONCE = 2_500
EXPLAINED_AT_ONCE = 2_500
EXPLAINING_THREADS = 2
MOST_VALUES_IN_A_GROUP = 50
NO_RULE = "No rule fits."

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


@contextmanager
def finding_reasons(release: Release, ranking: Ranking) -> Iterator[Iterator[str]]:
    """The first reasons of the flagged, in order. They are worked out while the block runs."""
    find = partial(first_reasons, ranking, release.analysis.risk_model(), release.explainer())
    threads = ThreadPoolExecutor(EXPLAINING_THREADS)
    try:
        found = threads.map(find, _batches(range(ranking.flagged), EXPLAINED_AT_ONCE))
        yield (reason or NO_RULE for reason in chain.from_iterable(found))
    finally:
        threads.shutdown(cancel_futures=True)


def write_entries(
    worklist: Worklist,
    ranking: Ranking,
    reasons: Iterator[str],
    flagged_since: dict[int, datetime],
    progress: Progress,
) -> None:
    """Write an entry for each patient. `flagged_since` carries over when each was flagged."""
    ids, details, now = ranking.table.ids, _details(ranking.table), timezone.now()
    patients = Patient.objects.register(worklist.program, ids)
    exclusions = Flagging.from_json(worklist.flagging).exclusion_names(ranking.table)
    as_stored = connection.ops.adapt_datetimefield_value
    # The flagged come last, by when their reasons are ready.
    parts = range(ranking.flagged, len(ranking)), range(ranking.flagged)
    batches = [rows for part in parts for rows in _batches(part, WRITTEN_AT_ONCE)]
    for done, rows in enumerate(batches):
        progress("Writing the worklist", done / len(batches))
        own, is_flagged = slice(rows.start, rows.stop), rows.start < ranking.flagged
        keys = [patients[id] for id in ids[own]]
        columns = {
            "worklist_id": [worklist.pk] * len(rows),
            "patient_id": keys,
            "rank": range(rows.start + 1, rows.stop + 1),
            "risk": ranking.risk[own].tolist(),
            "exclusion": exclusions[own],
            **_from_details(worklist, ids[own], details[own]),
            "flagged_since": [
                as_stored(flagged_since.get(key, now)) if is_flagged else None for key in keys
            ],
            "first_reason": [next(reasons) if is_flagged else "" for _ in rows],
        }
        insert_columns(Entry, columns)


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


def _batches(rows: range, size: int) -> list[range]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _details(table: PatientTable) -> pd.DataFrame:
    """The columns that the admin chose to show, under their labels. A blank is ""."""
    labels = detail_labels(table)
    return table.details[list(labels)].astype(object).fillna("").rename(columns=labels)
