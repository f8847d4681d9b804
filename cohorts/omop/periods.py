"""Observation periods as memberships, where they are spans of enrollment.

An EHR's periods only run from a patient's first record to their last. To take those for
enrollment would drop everyone who stayed well.
"""

from duckdb import DuckDBPyConnection

from cohorts.records.database import script

ENOUGH_PERIODS = 10
MOST, NEARLY_ALL = 0.5, 0.9
ENROLLMENT = (
    "Observation periods are taken for spans of enrollment, as {}. So an outcome is not known "
    "after they end, and a patient who has left is not current."
)
NOT_ENROLLMENT = (
    "Observation periods are not taken for spans of enrollment, as {}. So everyone is followed to "
    "the extract's end."
)
UNMARKED = "period_type_concept_id does not say so (32813 or 44814722)"


def read_periods(db: DuckDBPyConnection) -> tuple[str, ...]:
    """Makes `memberships` if the periods are enrollment. Says what was assumed, and why."""
    [(periods, typed, untyped, closed, *shares)] = db.execute(
        script(__file__, "periods")
    ).fetchall()
    if not periods:
        return ()
    at_visit, near_visit, whole_months = shares if closed >= ENOUGH_PERIODS else (0, 0, 0)
    if typed and at_visit > MOST:
        return (NOT_ENROLLMENT.format("most end on the day of a visit, whatever their type says"),)
    if typed:
        which, why = "typed", "period_type_concept_id says so"
    elif untyped and whole_months >= NEARLY_ALL and near_visit < MOST:
        which, why = "untyped", "they are whole months that do not end with a visit"
    else:
        return (NOT_ENROLLMENT.format(UNMARKED),)
    # Someone who has only periods of another kind is known from the EHR, and never leaves.
    db.execute(
        f"CREATE VIEW memberships AS SELECT person, day, ended FROM periods WHERE {which} "
        f"UNION ALL SELECT person, DATE '0001-01-01', NULL FROM periods "
        f"GROUP BY person HAVING NOT bool_or({which})"
    )
    return (ENROLLMENT.format(why),)
