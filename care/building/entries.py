"""A ranking as lines of the worklist, written in batches."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

import pandas as pd
from django.utils import timezone

from asthma_portal.progress import Progress
from care.building.live import BATCH
from care.models import Entry, Worklist
from care.models.names import detail_labels, display_name, search_text
from care.models.worklists import LONGEST_NAME
from cohorts.models import Patient
from cohorts.patient_table import PatientTable
from scoring.worklist.explanations import explain
from scoring.worklist.flagging import Flagging
from scoring.worklist.ranking import Ranking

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


def write_entries(
    worklist: Worklist, ranking: Ranking, flagged_since: dict[int, datetime], progress: Progress
) -> None:
    """Write an entry for each patient. `flagged_since` carries over when each was flagged."""
    entries = _entries(worklist, ranking, flagged_since)
    for start in range(0, len(ranking), BATCH):
        progress("Writing the worklist", start / len(ranking))
        Entry.objects.bulk_create(islice(entries, BATCH))


def _entries(
    worklist: Worklist, ranking: Ranking, flagged_since: dict[int, datetime]
) -> Iterator[Entry]:
    patients = Patient.objects.register(worklist.program, ranking.table.ids)
    details, now = _details(ranking.table), timezone.now()
    labels, reasons = details.columns.tolist(), _first_reasons(worklist, ranking)
    tokens = worklist.group_tokens()
    exclusions = Flagging.from_json(worklist.flagging).exclusion_names(ranking.table)
    lines = zip(ranking.table.ids, ranking.risk.tolist(), details.to_numpy().tolist(), strict=True)
    for row, (id, risk, values) in enumerate(lines):
        own = [pair for pair in zip(labels, values, strict=True) if pair[1]]
        yield Entry(
            worklist_id=worklist.pk,
            patient_id=patients[id],
            rank=row + 1,
            risk=risk,
            flagged_since=flagged_since.get(patients[id], now) if row < ranking.flagged else None,
            exclusion=exclusions[row],
            groups="".join(tokens.get(pair, "") for pair in own),
            search=search_text([id, *values]),
            name=(display_name(own) or id)[:LONGEST_NAME],
            details=own,
            first_reason=next(reasons, ""),
        )


def _first_reasons(worklist: Worklist, ranking: Ranking) -> Iterator[str]:
    model, explainer = worklist.release.analysis.risk_model(), worklist.release.explainer()
    flagged = explain(ranking, model, explainer, range(ranking.flagged))
    return (sentence or NO_RULE for sentence in flagged.first_reasons())


def _details(table: PatientTable) -> pd.DataFrame:
    """The columns that the admin chose to show, under their labels. A blank is ""."""
    labels = detail_labels(table)
    return table.details[list(labels)].astype(object).fillna("").rename(columns=labels)
