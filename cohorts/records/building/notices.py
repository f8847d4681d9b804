"""What an admin should know of an extract before trusting its cohort."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

import pandas as pd
from duckdb import DuckDBPyConnection

from cohorts.records.catalog.gaps import Gap, reasons_for
from cohorts.records.reading import ReadResult, SourceTerms

DATED = (
    *("encounters", "encounter_parts", "diagnoses", "observations", "medications", "procedures"),
    *("measurements", "coverage", "memberships", "deaths"),
)
REPAIRED = {"diagnoses": "placed_diagnoses", "deaths": "dated_deaths"}
UNREAD = {
    "visit": "visits have a concept that says nothing of their setting",
    "finding": "diagnoses have neither an ICD code nor a known name",
    "drug": "drug records have no known name, or do not say if a steroid is inhaled",
    "procedure": "procedures have neither a billing code nor a known name",
    "coverage": "{coverage} name no payer that is known to be public or private",
}


def about_tables(db: DuckDBPyConnection, read: ReadResult) -> Iterator[str]:
    terms = read.terms
    if not read.has("deaths"):
        yield (
            f"There is no {terms.table('deaths')} table, so patients who have died cannot be "
            "left out."
        )
    for table in filter(read.has, DATED):
        [(lost, rows)] = db.sql(
            "SELECT count() FILTER (day IS NULL OR known.person IS NULL), count() "
            f"FROM {REPAIRED.get(table, f'source.{table}')} "
            "LEFT JOIN (SELECT DISTINCT person FROM source.persons) AS known USING (person)"
        ).fetchall()
        if lost:
            yield (
                f"In {terms.table(table)}, {lost:,} of {rows:,} rows have no date, or a "
                f"{terms.person_id} that is not in the {terms.table('persons')} table. "
                "They are left out."
            )


def about_records(db: DuckDBPyConnection) -> Iterator[str]:
    [(reversals, deaths, disbelieved)] = db.sql(
        "SELECT (SELECT count() FROM reversals), count() FILTER (contradicted), "
        "count() FILTER (contradicted AND died IS NULL) "
        "FROM deaths SEMI JOIN patients USING (person)"
    ).fetchall()
    if deaths:
        yield (
            f"Patients with visits over 60 days after a recorded death: {deaths:,}. "
            f"Taken to be alive, as several visits follow each date of death: {disbelieved:,}."
        )
    if reversals:
        yield (
            f"Drug records with a negative quantity or supply: {reversals:,}. They are read as "
            "reversals, so neither they nor the fills that they match count as orders."
        )
    unusable = db.sql(
        "SELECT title, count() FROM readings WHERE reading IS NULL GROUP BY ALL ORDER BY ALL"
    ).fetchall()
    if unusable:
        counts = "; ".join(f"{title}: {count:,}" for title, count in unusable)
        yield f"Readings in a unit that does not fit, or out of range, are left out. {counts}."


def about_gaps(gaps: dict[date, tuple[Gap, ...]], hidden: dict[int, Gap]) -> Iterator[str]:
    """`gaps` is by index date. `hidden` has the years whose outcomes a gap may hide.

    What the extract never has is left to the report's list of features that were not computed.
    """
    for year, gap in hidden.items():
        yield f"{gap.reason} So the outcomes that follow {year} are not known."
    never = set.intersection(
        *({gap.need for gap in each if gap.is_whole} for each in gaps.values())
    )
    years = defaultdict(list)
    for end, found in gaps.items():
        for reason in reasons_for(gap for gap in found if gap.need not in never):
            years[reason].append(str(end.year))
    for reason, affected in years.items():
        yield f"In the rows of {', '.join(affected)}, some features are blank. {reason}"


def about_codes(tallies: Mapping[str, int], terms: SourceTerms) -> Iterator[str]:
    """`tallies` counts the cohort's records by their tags."""

    def count(*tags: str) -> int:
        return sum(n for each, n in tallies.items() if set(tags) <= set(each.split()))

    found = [
        f"{unread:,} of the cohort's {count(kind):,} {words.format(coverage=terms.coverage)}."
        for kind, words in sorted(UNREAD.items())
        if (unread := count(kind, "unread"))
    ]
    if found:
        yield (
            f"{' '.join(found)} Where such records are most of a patient's, what they could hide "
            f"is left blank. {terms.about_unread}"
        )
    if unnamed := count("unnamed"):
        yield (
            f"Drug records with no name, and an unlisted NDC or RxNorm code: {unnamed:,}. "
            "They count toward no class, so map any that is a newer product. Where a patient has "
            "one, classes that are known only by name are blank rather than 0."
        )


def about_outcomes(outcome: pd.Series) -> Iterator[str]:
    if outcome.isna().all():
        yield "No patient has a whole next year in the extract, so there is nothing to learn from."
    elif not outcome.any():
        yield "No patient has a poor outcome, so there is nothing to learn from."


def about_areas(areas: pd.DataFrame) -> Iterator[str]:
    if unmatched := int(areas.isna().all(axis="columns").sum()):
        yield f"{unmatched:,} of {len(areas):,} patient-years have no place in the area table."
