from types import SimpleNamespace

from care.building.losses import lost_tables


def test_source_tables_that_are_absent_empty_or_cut_short_are_named():
    before = SimpleNamespace(
        source="omop", tables={"a": 5, "b": 5, "c": 30, "d": 30, "few": 19, "none": 0}
    )
    now = SimpleNamespace(source="omop", tables={"b": 0, "c": 19, "d": 20, "few": 1})
    assert list(lost_tables(before, now)) == [
        "The table a is absent. It had 5 rows.",
        "The table b is empty. It had 5 rows.",
        "The table c has 19 rows. It had 30.",
    ]
