"""The first paper's cohort from an extract: who has asthma each year, and what came next."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress, silent, within
from cohorts.columns import Columns
from cohorts.extracts.finding import File, find_tables
from cohorts.extracts.loading import read_tables
from cohorts.features import Feature
from cohorts.omop import tables as tables_module
from cohorts.omop.tables import AREAS, DETAILS, TABLES
from cohorts.patient_table import UNKNOWN, Layout, PatientTable, Period
from cohorts.records.asthma.catalog import DEFINITIONS, FEATURES
from cohorts.records.building import computing, notices, people
from cohorts.records.building.doubts import doubts_about_outcomes
from cohorts.records.building.feeds import Feeds
from cohorts.records.building.periods import YearSpan
from cohorts.records.building.principal import NO_PRINCIPAL, PrincipalUnknown, doubt_about
from cohorts.records.building.tagging import TAGGERS, tag_codes
from cohorts.records.catalog.gaps import NO_RECORD, Gap, gaps_in
from cohorts.records.codes.care import READINGS
from cohorts.records.codes.findings import PRINCIPAL_MARKS
from cohorts.records.database import scratch_database, script
from cohorts.records.options import BuildOptions
from cohorts.records.record_file import About, RecordWriter
from cohorts.records.report import Omission, Report
from cohorts.tables.cells.problems import quoted

ID, PERIOD, OUTCOME = "patient_id", "year", "hospital_visit_next_year"
SUBGROUPS = ("sex", "race", "ethnicity", "insurance")
RESERVED = {ID, PERIOD, OUTCOME, *(feature.name for feature in FEATURES)}
Gaps = dict[date, tuple[Gap, ...]]  # By index date.


@dataclass(frozen=True, eq=False)
class Built:
    """`records` is a `RecordFile`'s bytes. It has no rows unless they were asked for."""

    table: PatientTable
    report: Report
    records: bytes


def build_cohort(
    source: Path | bytes,
    options: BuildOptions,
    progress: Progress = silent,
    *,
    with_records: bool = True,
    for_worklist: bool = False,
) -> Built:
    """`source` is a folder, a zip, or the bytes of a zip.

    A worklist ranks every patient who has a row with no outcome. So `for_worklist`, like an index
    date, leaves out such rows of anyone who is no longer a current patient.
    """
    with scratch_database() as (db, scratch):
        progress("Reading the tables", 0)
        files = find_tables(source, scratch)
        tables = read_tables(db, files, options.date_order, within(progress, 0, 0.35))
        db.execute(script(tables_module.__file__, "repairs"))
        about_tables = tuple(notices.about_tables(db, tables))
        progress("Finding the patients with asthma", 0.35)
        db.execute("SET VARIABLE only_current = ?", [for_worklist or bool(options.index_date)])
        span, gaps, about_gaps = _choose_rows(db, options)
        rows = db.sql("FROM patient_years ORDER BY row").df()
        measures = _area_measures(db, files, rows)
        details = _details(files, rows)
        said = (
            *span.notices(db, options),
            *notices.about_outcomes(rows["outcome"]),
            *doubts_about_outcomes(db, int(rows["outcome"].sum()), options.accept_unclear),
            *about_gaps,
            *about_tables,
            *notices.about_records(db),
            *(notices.about_areas(measures) if AREAS in files else ()),
        )
        _keep_only_records(db)
        said += tuple(notices.about_codes(db))
        values, records = _features(db, rows, gaps, within(progress, 0.6, 1), with_records)
        values = pd.concat([people.demographics(rows), values, measures], axis="columns")
        features = (*FEATURES, *map(people.area_feature, measures.columns))
        layout = _layout(features, values, details, span, sorted(set(rows["year"])), said)
        table = PatientTable(layout, _keys(rows), values, details)
        return Built(table, _report(db, table, tables, span, gaps, options), records)


def _choose_rows(db: DuckDBPyConnection, options: BuildOptions) -> tuple[YearSpan, Gaps, list[str]]:
    _refuse_repeated_persons(db)
    tag_codes(db)
    db.execute("SET VARIABLE principal_marks = ?", [PRINCIPAL_MARKS])
    db.execute(script(__file__, "events"))
    span = YearSpan.of(db, options)
    feeds = Feeds.of(db)
    hidden = span.create_periods(db, feeds)
    db.execute("SET VARIABLE index_date = ?", [span.index_date])
    db.execute("SET VARIABLE alive_on = ?", [options.index_date or date.max])
    db.execute("SET VARIABLE outcome_diagnosis = ?", [options.outcome_diagnosis])
    db.execute(script(__file__, "patient_years"))
    if not _count(db, "patient_years"):
        raise InputError(
            f"No living person in the extract has an asthma diagnosis from {span.first_year} to "
            f"{span.index_date}: ICD-9 493.0, 493.1, 493.8 or 493.9, ICD-10 J45, or their concepts."
        )
    marks = db.sql(script(__file__, "marks")).df()
    marks = marks[marks["year"] >= span.first_year]
    if options.outcome_diagnosis == "principal" and (doubt := doubt_about(marks)):
        raise PrincipalUnknown(doubt)
    periods = db.sql("SELECT DISTINCT since, index_date FROM patient_years ORDER BY 1").fetchall()
    gaps = {end: (*feeds.gaps(since, end), *_unmarked(marks, since, end)) for since, end in periods}
    return span, gaps, list(notices.about_gaps(gaps, hidden))


def _unmarked(marks: pd.DataFrame, since: date, end: date) -> Iterator[Gap]:
    if doubt_about(marks[marks["year"] <= end.year]):
        yield Gap("principal", since + timedelta(1), end, NO_PRINCIPAL, is_whole=True)


def _keep_only_records(db: DuckDBPyConnection) -> None:
    """Tables go as soon as they have been used, to leave their memory to the next step."""
    used = ("concept", "concept_ancestor", "encounters", "episodes", "diagnoses", "readings")
    for table in (*TAGGERS, *used):
        db.execute(f"DROP TABLE IF EXISTS {table}")
    db.execute(script(__file__, "records"))


def _refuse_repeated_persons(db: DuckDBPyConnection) -> None:
    repeated = db.sql(
        "SELECT min(id) FROM (SELECT DISTINCT * FROM person WHERE id IS NOT NULL) "
        "GROUP BY person HAVING count() > 1 ORDER BY ALL LIMIT 1"
    ).fetchall()
    if repeated:
        raise InputError(
            f"The person table has different rows for person {quoted(repeated[0][0])}."
        )


def _area_measures(
    db: DuckDBPyConnection, files: dict[str, list[File]], rows: pd.DataFrame
) -> pd.DataFrame:
    return people.area_measures(db, files[AREAS][0], rows) if AREAS in files else rows[[]]


def _details(files: dict[str, list[File]], rows: pd.DataFrame) -> pd.DataFrame:
    return people.details(files[DETAILS][0], rows, RESERVED) if DETAILS in files else rows[[]]


def _features(
    db: DuckDBPyConnection, rows: pd.DataFrame, gaps: Gaps, progress: Progress, keep: bool
) -> tuple[pd.DataFrame, bytes]:
    progress("Computing the features", 0)
    writer = RecordWriter(About({each.codes.tag: each.unit for each in READINGS}, gaps))
    parts: list[Future[pd.DataFrame]] = []
    with ThreadPoolExecutor(1) as thread:  # One batch is computed while the next is fetched.
        for batch, records in computing.batches(db, len(rows)):
            wait(parts)
            parts.append(thread.submit(computing.compute, records, len(batch)))
            if keep:
                writer.write(records, rows[batch.start : batch.stop])
            progress("Computing the features", batch.stop / len(rows))
    db.execute("DROP TABLE records")
    values = pd.concat([part.result() for part in parts], ignore_index=True)
    return computing.with_gaps(values, rows["index_date"], gaps), writer.finish()


def _keys(rows: pd.DataFrame) -> pd.DataFrame:
    outcome = rows["outcome"].astype("Int8").fillna(UNKNOWN).to_numpy(np.int8)
    period, _ = pd.factorize(rows["year"], sort=True)
    return pd.DataFrame({"id": rows["id"].astype("str"), "period": period, "outcome": outcome})


def _layout(
    features: tuple[Feature, ...],
    values: pd.DataFrame,
    details: pd.DataFrame,
    span: YearSpan,
    years: list[int],
    said: tuple[str, ...],
) -> Layout:
    columns = Columns(
        id=ID,
        outcome=OUTCOME,
        period=PERIOD,
        age="age",
        detail=tuple(details.columns),
        protected=tuple(feature.name for feature in features if feature.protected),
        subgroup=tuple(name for name in SUBGROUPS if values[name].notna().any()),
        wording={feature.name: feature.wording for feature in features},
    )
    periods = tuple(Period(str(year), span.index_date_in(year)) for year in years)
    return Layout(columns, features, periods, said)


def _report(
    db: DuckDBPyConnection,
    table: PatientTable,
    tables: dict[str, int],
    span: YearSpan,
    gaps: Gaps,
    options: BuildOptions,
) -> Report:
    omitted, last = defaultdict(list), max(gaps)
    for feature in table.layout.features:
        if table.values[feature.name].isna().all():
            definition = DEFINITIONS.get(feature.name)
            found = gaps_in(definition, gaps[last], last) if definition else []
            omitted[found[0].reason if found else NO_RECORD].append(feature.wording.label)
    return Report(
        tables=tables,
        absent=tuple(name for name in TABLES if name not in tables),
        persons=_count(db, "(SELECT DISTINCT id FROM person WHERE id IS NOT NULL)"),
        with_asthma=_count(db, "patients"),
        patients=table.keys["id"].nunique(),
        rows=len(table),
        labelled=int(table.labelled.sum()),
        events=int(table.outcome.sum()),
        left_out_for_death=_count(db, "candidates") - len(table),
        extract_end=span.extract_end,
        index_date=span.index_date,
        options=options,
        features=len(table.layout.features),
        omissions=tuple(Omission(reason, tuple(labels)) for reason, labels in omitted.items()),
        notices=table.layout.notices,
    )


def _count(db: DuckDBPyConnection, rows: str) -> int:
    return int(db.sql(f"SELECT count() FROM {rows}").fetchall()[0][0])
