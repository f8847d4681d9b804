"""What the ends of memberships did to the cohort, for the admin."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection


def about_leavers(db: DuckDBPyConnection) -> Iterator[str]:
    [(lost, left, rows, day)] = db.sql(
        "SELECT (SELECT count() FROM lost), count() FILTER (is_latest), count(), "
        "getvariable('member_on') FROM leavers"
    ).fetchall()
    if lost:
        yield (
            f"Patient-years whose patient was not enrolled for all of the next year: {lost:,}. "
            "Their outcomes are not known, whether or not a poor one was seen."
        )
    if left:
        yield (
            f"Patients who were not enrolled on {day}, and so are not current: {left:,}. To "
            "describe those who were enrolled on an earlier day, set the index date."
        )
    if rows:
        yield (
            "Patient-years that are left out, as they have no outcome and the patient has left "
            f"the plan or is not current: {rows:,}."
        )
