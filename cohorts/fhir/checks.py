"""What the resources show only together: if the export is whole, and what stood in for what."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from asthma_portal.plurals import count_of
from cohorts.fhir.days import Days
from cohorts.fhir.encounters import RULES
from cohorts.fhir.exports import PartialExport, ResourceFile
from cohorts.records.database import script
from cohorts.tables.cells.problems import listed, quoted

TOO_MANY_DANGLING = ((10, 0.05), (3, 1 / 3))  # At least so many references, and this share of them.


def require_types(counts: dict[str, int]) -> None:
    if absent := [kind for kind in ("Patient", "Encounter", "Condition") if kind not in counts]:
        raise PartialExport(
            f"It has no {' and no '.join(absent)} resources.",
            "Export at least Patient, Encounter and Condition, as NDJSON or in Bundles.",
        )


def refuse_shared_ids(db: DuckDBPyConnection, files: list[ResourceFile]) -> None:
    """Either would give one person's records to another."""
    clashes = {
        "have the same resource ID for different patients. Give each resource an ID of its own.": (
            "FROM (SELECT * REPLACE (survivor_of(person) AS person) "
            "FROM (SELECT * REPLACE (followed(person) AS person) FROM repeated)) "
            "GROUP BY key, age HAVING min(person) != max(person) OR min(who) != max(who)"
        ),
        "are Patients with the same record number, and no link between them. Merge them, or name "
        "another identifier (--mrn-system).": ("FROM people GROUP BY id HAVING count() > 1"),
    }
    for fault, rows in clashes.items():
        query = f"SELECT min((file, line)), max((file, line)) {rows} ORDER BY ALL LIMIT 1"
        for pair in db.sql(query).fetchall():
            places = (f"{files[file].member.name}, line {line:,}" for file, line in pair)
            raise InputError(f"{', and '.join(places)}, {fault}")


def about_references(db: DuckDBPyConnection) -> Iterator[str]:
    """Refuses an export in which many lead to nothing. The builder counts those to Patients."""
    for kind, target, dangling, references in db.sql(script(__file__, "dangling")).fetchall():
        said = (
            f"Of {count_of(references, f'{kind} record')} with a reference to {target}, "
            f"{dangling:,} {'leads' if dangling == 1 else 'lead'} to none in the export."
        )
        if any(dangling >= max(fewest, share * references) for fewest, share in TOO_MANY_DANGLING):
            raise PartialExport(said, f"Add the missing {target} files.")
        if dangling and target != "Patient":
            yield said


def about_record_numbers(db: DuckDBPyConnection, asked: str | None) -> Iterator[str]:
    [(patients, numbered, chosen)] = db.sql(
        "SELECT count(), count(texts['mrn']), count(DISTINCT texts['mrn_system']) FROM people"
    ).fetchall()
    if numbered == patients and (asked or chosen <= 1):
        return
    found = db.sql(
        "SELECT system FROM people, unnest(split(texts['systems'], chr(10))) AS known (system) "
        "GROUP BY system ORDER BY count() DESC, system"
    )
    systems = listed(each for (each,) in found.fetchall())
    advice = systems and f" Name the identifier that staff use (--mrn-system): {systems}."
    if asked and not numbered:
        raise InputError(f"No Patient has an identifier of system or type {quoted(asked)}.{advice}")
    if numbered == patients:
        yield f"Record numbers come from {chosen:,} systems.{advice}"
    else:
        yield (
            f"Patients with no record number, who go by their FHIR ID: {patients - numbered:,} of "
            f"{patients:,}.{advice}"
        )


def only_system(db: DuckDBPyConnection) -> str | None:
    """The system of the record numbers, if every patient has one in the same."""
    found = db.sql("SELECT DISTINCT texts['mrn_system'] FROM people LIMIT 2").fetchall()
    return found[0][0] if len(found) == 1 else None


def principal_rule(db: DuckDBPyConnection) -> str:
    """How often each rule stood in, among the visits that may have been in hospital."""
    visits = dict(db.sql(script(__file__, "rules")).fetchall())
    used = [f"{words}, in {visits[rule]:,}" for rule, words in RULES.items() if rule in visits]
    if not used:
        return "No hospital Encounter has a diagnosis of rank 1 or a coded reason to stand in."
    return (
        "FHIR marks no principal diagnosis. In ED visits and stays, this stood in: "
        f"{'; '.join(used)}{f'; nothing, in {visits[None]:,}' if None in visits else ''}."
    )


def about_dates(db: DuckDBPyConnection, days: Days) -> Iterator[str]:
    if days.in_utc:
        yield (
            f"Times in UTC: {days.in_utc:,}. Care near midnight may be dated a day off, unless you "
            "name the site's time zone (--time-zone)."
        )
    if days.vague:
        yield f"Dates with only a year or a month, which are taken at its end: {days.vague:,}."
    [(undated,)] = db.sql(
        "SELECT count() FROM fhir_conditions WHERE is_problem AND day IS NULL AND encounter IS NULL"
    ).fetchall()
    if undated:
        yield (
            f"Listed problems with no recordedDate and no encounter: {undated:,}. An onset shows "
            "no care in its year, so they count only at visits that list them."
        )
