"""A condition's cohort from any source's records: a survey of everyone, then batches of patients.

`finished` computes the batches here. A job may hand them to other workers, and `concluded` their
results. The cohort is the same however the patients are divided.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from asthma_portal.progress import Progress
from cohorts.patient_table import PatientTable
from cohorts.records.building import notices
from cohorts.records.building.batches import Batches, BatchResult, compute_batch
from cohorts.records.building.survey import Gaps, Survey
from cohorts.records.catalog.gaps import NO_RECORD, gaps_in
from cohorts.records.condition import Condition
from cohorts.records.record_file import joined
from cohorts.records.report import Omission, Report

SUBGROUPS = ("sex", "race", "ethnicity", "insurance")
MOST_THREADS = 4


@dataclass(frozen=True, eq=False)
class Built:
    """`narrow` is the table with its counts as small integers, in a fifth of the memory.

    `records` is a `RecordFile`'s bytes. It has no rows unless they were asked for.
    `happenings` are the bytes of `Happenings`, in a cohort for a worklist.
    """

    narrow: PatientTable
    report: Report
    records: bytes
    happenings: bytes | None = None

    @cached_property
    def table(self) -> PatientTable:
        return self.narrow.widened()


def finished(
    condition: Condition,
    survey: Survey,
    batches: Batches,
    progress: Progress,
    *,
    with_records: bool = True,
) -> Built:
    """Computes the batches in this process, with a thread to spare while one waits for Python."""
    threads = min(pa.cpu_count() + 1, MOST_THREADS)

    def results(pool: ThreadPoolExecutor) -> Iterator[BatchResult]:
        begun: deque[Future[BatchResult]] = deque()
        for number, batch in enumerate(batches):
            progress("Computing the features", number / len(batches))
            begun.append(pool.submit(compute_batch, condition, batch, with_records=with_records))
            if len(begun) > threads:
                yield begun.popleft().result()
        yield from (each.result() for each in begun)

    with ThreadPoolExecutor(threads) as pool:
        return concluded(condition, survey, results(pool))


def concluded(condition: Condition, survey: Survey, results: Iterable[BatchResult]) -> Built:
    """`results` are those of all the survey's batches, in order."""
    parts: list[pa.Table] = []
    tallies: Counter[str] = Counter()

    def records() -> Iterator[bytes]:
        for each in results:
            parts.append(each.values)
            tallies.update(each.tallies)
            yield each.records

    record_file = joined(records())
    layout, computed = survey.table.layout, _by_year(parts)
    values = pd.DataFrame(
        {
            name: survey.table.values[name]
            if name in survey.table.values
            else _series(computed[name])
            for name in (feature.name for feature in layout.features)
        },
        copy=False,
    )
    subgroup = tuple(name for name in SUBGROUPS if name in values and values[name].notna().any())
    said = (*layout.notices, *notices.about_codes(tallies, survey.terms))
    layout = replace(layout, columns=replace(layout.columns, subgroup=subgroup), notices=said)
    table = replace(survey.table, layout=layout, values=values)
    omissions = _omissions(condition, table, survey.gaps)
    report = replace(survey.report, features=len(values.columns), omissions=omissions, notices=said)
    return Built(table, report, record_file, survey.happenings or None)


def _by_year(parts: list[pa.Table]) -> pa.Table:
    """Each part is by year and ID, and has later IDs than the last, so nothing is sorted."""
    pieces = [
        (year, part.slice(start, rows))
        for part in parts
        for year, start, rows in zip(
            *np.unique(part["year"], return_index=True, return_counts=True), strict=True
        )
    ]
    pieces.sort(key=lambda each: each[0])
    return pa.concat_tables((piece for _, piece in pieces), promote_options="permissive")


def _series(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_integer(column.type):
        return pd.Series(pd.arrays.ArrowExtensionArray(column))
    values: pd.Series = column.to_pandas()
    if pa.types.is_dictionary(column.type):
        return values.cat.set_categories(sorted(values.cat.categories))
    return values


def _omissions(condition: Condition, table: PatientTable, gaps: Gaps) -> tuple[Omission, ...]:
    omitted, last = defaultdict(list), max(gaps)
    for feature in table.layout.features:
        if not table.values[feature.name].count():
            definition = condition.definitions.get(feature.name)
            found = gaps_in(definition, gaps[last], last) if definition else []
            omitted[found[0].reason if found else NO_RECORD].append(feature.wording.label)
    return tuple(Omission(reason, tuple(labels)) for reason, labels in omitted.items())
