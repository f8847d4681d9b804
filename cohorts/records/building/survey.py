"""All that is judged from everyone at once: who has the condition each year, and what came next."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress, within
from cohorts.columns import Columns
from cohorts.patient_table import UNKNOWN, Layout, PatientTable, Period
from cohorts.records.building import notices, people, recent
from cohorts.records.building.batches import Batches
from cohorts.records.building.doubts import doubts_about_outcomes
from cohorts.records.building.feeds import Feeds
from cohorts.records.building.leavers import about_leavers
from cohorts.records.building.outcomes import outcome_history
from cohorts.records.building.periods import YearSpan
from cohorts.records.building.principal import (
    MAYBE_IN_HOSPITAL,
    NO_PRINCIPAL,
    PrincipalUnknown,
    doubt_about,
)
from cohorts.records.building.recognition import naming_unknown_visits
from cohorts.records.building.tagging import code_lists, tag_codes
from cohorts.records.catalog.gaps import Gap
from cohorts.records.condition import Condition
from cohorts.records.database import in_any_order, scratch_database, script
from cohorts.records.options import BuildOptions
from cohorts.records.packets import packed, unpacked
from cohorts.records.reading import Reader, ReadRequest, ReadResult, SourceTerms
from cohorts.records.record_file import About
from cohorts.records.report import Report, SourceCounts
from cohorts.records.schema import filling_schema
from cohorts.tables.cells.problems import quoted

ID, PERIOD = "patient_id", "year"
Gaps = dict[date, tuple[Gap, ...]]  # By index date.


ROWS = (
    "SELECT id, year, outcome::TINYINT AS outcome, age, sex, race, ethnicity, location "
    "FROM patient_years ORDER BY row"
)


@dataclass(frozen=True, eq=False)
class Survey:
    """A cohort but for the catalog's features, and for what the layout and report say of them.

    `happenings` are the bytes of `Happenings` in a cohort for a worklist, and otherwise empty.
    """

    table: PatientTable
    report: Report
    terms: SourceTerms
    gaps: Gaps
    happenings: bytes

    def to_bytes(self) -> bytes:
        said = msgspec.json.encode((self.report, self.terms, self.gaps))
        files = {"table": self.table.to_bytes(), "said": said, "happenings": self.happenings}
        return packed(files.items())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        files = unpacked(data)
        report, terms, gaps = msgspec.json.decode(
            files["said"], type=tuple[Report, SourceTerms, Gaps]
        )
        table = PatientTable.from_bytes(files["table"])
        return cls(table, report, terms, gaps, files["happenings"])


Surveying = tuple[Callable[[], Survey], Batches]
"""A function that ends the survey, to call once, and the batches, which others can begin before."""


@contextmanager
def surveyed(
    reader: Reader,
    condition: Condition,
    options: BuildOptions,
    progress: Progress,
    *,
    for_worklist: bool = False,
    known_ids: Collection[str] = (),
) -> Iterator[Surveying]:
    """Reads the source, chooses the patient-years, and divides their records among batches.

    A worklist ranks every patient who has a row with no outcome. So `for_worklist`, like an index
    date, leaves out such rows of anyone who is no longer a current patient. It also adds
    details for the page's header, and what happened lately, even to `known_ids` who have no row.
    """
    with scratch_database() as (db, scratch):
        read = _read(db, scratch, reader, condition, options, within(progress, 0, 0.6))
        about_tables = tuple(notices.about_tables(db, read))
        progress(f"Finding the patients with {condition.name}", 0.6)
        db.execute("SET VARIABLE only_current = ?", [for_worklist or bool(options.index_date)])
        recognition = tag_codes(db, condition, options.mapping)
        with naming_unknown_visits(recognition), in_any_order(db):
            span, feeds, gaps, about_gaps = _choose_rows(db, condition, read, options)
            events = _count(db, "patient_years WHERE outcome")
            doubts = doubts_about_outcomes(
                db, condition, read.terms, events, options.accept_unclear
            )
        units = {each.codes.tag: each.unit for each in condition.readings}
        batches = Batches.of(db, scratch / "batches", About(units, gaps))

        def survey() -> Survey:
            header, happenings = pd.DataFrame(), b""
            if for_worklist:
                lately = recent.happenings(db, condition, options, span.index_date, known_ids)
                outcomes = outcome_history(db, span, feeds, options.outcome_diagnosis)
                happenings = replace(lately, outcomes=outcomes).to_bytes()
                header = people.header_details(db)
            rows, fhir_ids = db.sql(ROWS).to_arrow_table().to_pandas(), people.fhir_ids(db)
            said = (
                *read.notices,
                *span.notices(db, options),
                *about_leavers(db),
                *notices.about_outcomes(rows["outcome"]),
                *doubts,
                *about_gaps,
                *about_tables,
                *notices.about_records(db),
            )
            report = replace(
                _report(db, condition, rows, read, span, options), recognition=recognition
            )
            db.close()  # Its memory goes to the table, and then to the batches.
            details = people.details(read, rows, fhir_ids)
            measures = people.area_measures(read, rows)
            said += () if read.areas is None else tuple(notices.about_areas(measures))
            years = sorted(rows["year"].unique().tolist())
            layout = _layout(condition, options, measures, details, span, years, said)
            values = pd.concat([people.demographics(rows), measures], axis="columns")
            table = PatientTable(layout, _keys(rows), values, people.with_header(details, header))
            return Survey(table, report, read.terms, gaps, happenings)

        yield survey, batches


def _read(
    db: DuckDBPyConnection,
    scratch: Path,
    reader: Reader,
    condition: Condition,
    options: BuildOptions,
    progress: Progress,
) -> ReadResult:
    progress("Reading the tables", 0)
    features = (feature.name for feature in condition.features)
    request = ReadRequest(
        db=db,
        scratch=scratch,
        options=options,
        progress=progress,
        concepts=frozenset(concept for each in code_lists(condition) for concept in each.concepts),
        reserved=frozenset([ID, PERIOD, condition.outcome, *features]),
    )
    with filling_schema(db):
        read = reader(request)
    _refuse_repeated_persons(db, read.terms)
    db.execute(script(__file__, "repairs"))
    return read


def _choose_rows(
    db: DuckDBPyConnection, condition: Condition, read: ReadResult, options: BuildOptions
) -> tuple[YearSpan, Feeds, Gaps, list[str]]:
    terms = read.terms
    db.execute("SET VARIABLE condition = ?", [condition.tag])
    db.execute(script(__file__, "events"))
    span = YearSpan.of(db, options, terms)
    feeds = Feeds.of(db, terms)
    hidden = span.create_periods(db, feeds)
    db.execute("SET VARIABLE index_date = ?", [span.index_date])
    db.execute("SET VARIABLE alive_on = ?", [options.index_date or date.max])
    db.execute("SET VARIABLE known_on = ?", [options.index_date or span.latest_visit])
    db.execute("SET VARIABLE outcome_diagnosis = ?", [options.outcome_diagnosis])
    db.execute(script(__file__, "patient_years"))
    if not _count(db, "patient_years"):
        raise _nobody(db, condition, span, terms)
    marks = db.sql(script(__file__, "marks")).df()
    marks = marks[marks["year"] >= span.first_year]
    if read.is_ranked:
        marks = marks.assign(all_marked=0)
    doubt = doubt_about(marks)
    if doubt and options.outcome_diagnosis == "principal" and _count(db, MAYBE_IN_HOSPITAL):
        raise PrincipalUnknown(doubt, condition, terms)
    periods = db.sql("SELECT DISTINCT since, index_date FROM patient_years ORDER BY 1").fetchall()
    gaps = {end: (*feeds.gaps(since, end), *_unmarked(marks, since, end)) for since, end in periods}
    return span, feeds, gaps, list(notices.about_gaps(gaps, hidden))


def _unmarked(marks: pd.DataFrame, since: date, end: date) -> Iterator[Gap]:
    if doubt_about(marks[marks["year"] <= end.year]):
        yield Gap("principal", since + timedelta(1), end, NO_PRINCIPAL, is_whole=True)


def _refuse_repeated_persons(db: DuckDBPyConnection, terms: SourceTerms) -> None:
    repeated = db.sql(
        "SELECT min(id) FROM (SELECT DISTINCT * FROM source.persons WHERE id IS NOT NULL) "
        "GROUP BY person HAVING count() > 1 ORDER BY ALL LIMIT 1"
    ).fetchall()
    if repeated:
        raise InputError(
            f"The {terms.table('persons')} table has different rows for person "
            f"{quoted(repeated[0][0])}."
        )


def _nobody(
    db: DuckDBPyConnection, condition: Condition, span: YearSpan, terms: SourceTerms
) -> InputError:
    if not _count(db, "diagnoses"):
        return InputError(
            f"No diagnosis in the extract has both a date and a known {terms.person_id}."
        )
    if left := list(about_leavers(db)):
        return InputError(" ".join([f"No patient with {condition.name} is still a member.", *left]))
    dead = _count(db, "(SELECT DISTINCT person FROM candidates)")
    return InputError(
        f"No living person in the extract has {condition.a_diagnosis} from {span.first_year} to "
        f"{span.index_date}: {condition.codes_in_words}."
        + (f" {dead:,} with a diagnosis {'has' if dead == 1 else 'have'} died." if dead else "")
        + (" The latest claims do not count yet (--run-out-days)." if span.received else "")
    )


def _keys(rows: pd.DataFrame) -> pd.DataFrame:
    outcome = rows["outcome"].fillna(UNKNOWN).to_numpy(np.int8)
    period, _ = pd.factorize(rows["year"], sort=True)
    return pd.DataFrame({"id": rows["id"].astype("str"), "period": period, "outcome": outcome})


def _layout(
    condition: Condition,
    options: BuildOptions,
    areas: pd.DataFrame,
    details: pd.DataFrame,
    span: YearSpan,
    years: list[int],
    said: tuple[str, ...],
) -> Layout:
    features = (*condition.features, *map(people.area_feature, areas.columns))
    columns = Columns(
        id=ID,
        outcome=condition.outcome,
        period=PERIOD,
        age="age",
        detail=tuple(details.columns),
        protected=tuple(feature.name for feature in features if feature.protected),
        wording={feature.name: feature.wording for feature in features},
        directions={each.name: each.direction for each in condition.catalog if each.direction},
        population=condition.population,
        last_period_is_current=True,
        outcome_definition=condition.outcome_definition(options.outcome_diagnosis),
    )
    periods = tuple(Period(str(year), span.index_date_in(year)) for year in years)
    return Layout(columns, features, periods, said)


def _report(
    db: DuckDBPyConnection,
    condition: Condition,
    rows: pd.DataFrame,
    read: ReadResult,
    span: YearSpan,
    options: BuildOptions,
) -> Report:
    return Report(
        tables=read.tables,
        absent=read.absent,
        persons=_count(db, "(SELECT DISTINCT id FROM source.persons WHERE id IS NOT NULL)"),
        condition=condition.name,
        with_condition=_count(db, "patients"),
        counts=SourceCounts(*db.sql(script(__file__, "counts")).fetchall()[0]),
        patients=_count(db, "batched"),
        rows=len(rows),
        labelled=int(rows["outcome"].count()),
        events=_count(db, "patient_years WHERE outcome"),
        left_out_for_death=_count(db, "candidates") - len(rows),
        extract_end=span.extract_end,
        index_date=span.index_date,
        options=replace(options, mrn_system=read.mrn_system or options.mrn_system),
        features=0,
        omissions=(),
        principal_rule=read.principal_rule,
        notices=(),
    )


def _count(db: DuckDBPyConnection, rows: str) -> int:
    return int(db.sql(f"SELECT count() FROM {rows}").fetchall()[0][0])
