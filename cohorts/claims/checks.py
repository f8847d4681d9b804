"""Whether an export of claims is whole, and what the admin should know of how it was read."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from cohorts.extracts.partial import Lack

LACKS = (
    Lack(
        "people with claims are not in eligibility",
        "SELECT count() FILTER (person NOT IN (SELECT person FROM people)), count() "
        "FROM (SELECT person FROM visits UNION SELECT person FROM fills) WHERE person IS NOT NULL",
    ),
    Lack(
        "people with pharmacy claims have no medical claim",
        "SELECT count() FILTER (visits.person IS NULL), count() "
        "FROM (SELECT DISTINCT person FROM fills) "
        "LEFT JOIN (SELECT DISTINCT person FROM visits) AS visits USING (person)",
        most=10,
        share=0.3,
    ),
    Lack(
        "people whom clinicians billed for care on a ward have no hospital's bill for a stay",
        "SELECT count() FILTER (NOT stay), count() FROM (SELECT bool_or(stay) AS stay FROM lines "
        "WHERE stay OR setting = setting_named('Care on a ward, with no facility bill') "
        "GROUP BY person)",
        most=10,
        share=0.9,
    ),
)
COUNTED = {
    "Medical claim lines that are left out as reversals, reversed or replaced: {:,}.": (
        "reversed_lines"
    ),
    "Pharmacy claim lines that are reversals, or were reversed, and are left out: {:,}.": (
        "reversed_fills"
    ),
    "Pharmacy claim lines that were denied, and are left out: {:,}.": "denied_fills",
    "Medical claim lines that are left out, as they have no date or their person is not in "
    "eligibility: {:,}.": (
        "placed LEFT JOIN people USING (person) WHERE day IS NULL OR people.person IS NULL"
    ),
    "Days of care on a ward that only a clinician billed, and that are not counted as stays: "
    "{:,}.": "visits WHERE text = 'Care on a ward, with no facility bill'",
}


def about_lines(db: DuckDBPyConnection) -> Iterator[str]:
    if not db.sql("FROM signed_lines WHERE sign != 0 LIMIT 1").fetchall():
        yield "No medical claim has an amount, so any that were reversed cannot be left out."
    for said, rows in COUNTED.items():
        if count := db.sql(f"SELECT count() FROM {rows}").fetchall()[0][0]:
            yield said.format(count)
