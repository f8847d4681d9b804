from dataclasses import dataclass

import pyarrow as pa
import pytest

from asthma_portal.errors import InputError
from asthma_portal.formats import Format, Upgrade


@dataclass(frozen=True)
class Dose:
    milligrams: int


GRAMS_TO_MILLIGRAMS = Upgrade(
    content=lambda old: {"amount": old["amount"] * 1000},
    table=lambda rows: rows.rename_columns(["day"]),
)
NAME_THE_UNIT = Upgrade(content=lambda old: {"milligrams": old["amount"]})
FIRST = Format("dose", dict)
SECOND = Format("dose", dict, (GRAMS_TO_MILLIGRAMS,))
THIRD = Format("dose", Dose, (GRAMS_TO_MILLIGRAMS, NAME_THE_UNIT))


def test_each_older_version_takes_only_the_steps_after_it():
    stored = [
        FIRST.to_json({"amount": 2}),
        SECOND.to_json({"amount": 2000}),
        THIRD.to_json(Dose(2000)),
    ]
    assert [THIRD.from_json(data) for data in stored] == [Dose(2000)] * 3


def test_a_table_is_upgraded_with_its_content():
    dose, rows = THIRD.from_parquet(FIRST.to_parquet({"amount": 2}, pa.table({"date": [7]})))
    assert (dose, rows.to_pydict()) == (Dose(2000), {"day": [7]})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (THIRD.to_json(Dose(1)), "version 3, and this installation reads up to version 2. Upgrade"),
        (FIRST.to_json({"other": 2}), "not a readable dose file"),
        (FIRST.to_json({"amount": None}), "not a readable dose file"),
        (b'{"format": "dose", "version": 0, "content": {}}', "not a readable dose file"),
        (Format("visit", dict).to_json({}), "a visit file, not a dose file"),
    ],
)
def test_what_cannot_be_upgraded_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        SECOND.from_json(data)
