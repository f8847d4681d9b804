"""Whether an export of claims is whole, and what the admin should know of how it was read."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError

# How many of a kind of patient lack something that they should have; then how many that may be,
# as a number and as a share. The limits are model-chosen.
PARTIAL = {
    "people with claims are not in eligibility": (
        "SELECT count() FILTER (person NOT IN (SELECT person FROM people)), count() "
        "FROM (SELECT person FROM visits UNION SELECT person FROM fills) WHERE person IS NOT NULL",
        2,
        0.05,
    ),
    "people with pharmacy claims have no medical claim": (
        "SELECT count() FILTER (visits.person IS NULL), count() "
        "FROM (SELECT DISTINCT person FROM fills) "
        "LEFT JOIN (SELECT DISTINCT person FROM visits) AS visits USING (person)",
        10,
        0.3,
    ),
    "people whom clinicians billed for care on a ward have no hospital's bill for a stay": (
        "SELECT count() FILTER (NOT stay), count() FROM (SELECT bool_or(stay) AS stay FROM lines "
        "WHERE stay OR setting = setting_named('Care on a ward, with no facility bill') "
        "GROUP BY person)",
        10,
        0.9,
    ),
}
COUNTED = {
    "Medical claim lines that are reversals, or were reversed, and are left out: {:,}.": (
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


def refuse_partial(db: DuckDBPyConnection, *, accepted: bool) -> Iterator[str]:
    """Refuses an export whose tables do not fit each other. If that is `accepted`, says so."""
    if not db.sql("FROM memberships WHERE day IS NOT NULL LIMIT 1").fetchall():
        raise InputError("The eligibility table has no span of enrollment. Export it whole.")
    for what, (query, most, share) in PARTIAL.items():
        [(lacking, among)] = db.sql(query).fetchall()
        if lacking > max(most, share * among):
            said = f"The export looks partial: {lacking:,} of {among:,} {what}."
            if not accepted:
                raise InputError(
                    f"{said} Export every table whole, with the same IDs, or choose to go on "
                    "(--accept-unclear)."
                )
            yield said


def about_lines(db: DuckDBPyConnection) -> Iterator[str]:
    [(stays, eds)] = db.sql(
        "SELECT count() FILTER (stay), count() FILTER (NOT stay) FROM hospital"
    ).fetchall()
    yield f"Lines were grouped into encounters. Hospital stays: {stays:,}. ED visits: {eds:,}."
    for said, rows in COUNTED.items():
        if count := db.sql(f"SELECT count() FROM {rows}").fetchall()[0][0]:
            yield said.format(count)
