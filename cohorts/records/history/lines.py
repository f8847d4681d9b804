"""A record in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa

from asthma_portal.plurals import count_of
from cohorts.records.condition import Condition

KINDS = {
    "visit": "Visit",
    "finding": "Finding",
    "diagnosis": "Diagnosis",
    "drug": "Medication",
    "procedure": "Procedure",
    "measurement": "Measurement",
    "coverage": "Insurance",
}


@dataclass(frozen=True)
class RecordLine:
    day: date
    kind: str
    title: str
    details: str


def lines_of(
    records: pd.DataFrame, units: dict[str, str], condition: Condition
) -> list[RecordLine]:
    """`units` has the unit of each measurement, by its tag."""
    rows = pa.Table.from_pandas(records, nthreads=1).to_pylist()
    return [_line(SimpleNamespace(**row), units, condition) for row in rows]


def _line(record: SimpleNamespace, units: dict[str, str], condition: Condition) -> RecordLine:
    kind, *tags = record.tags.split()
    details = [
        *_amounts(record, kind, tags, units, condition),
        record.site_name,
        record.provider_name,
    ]
    title = _hospital_title(tags) if kind == "visit" and "hospital" in tags else record.title
    return RecordLine(
        day=record.day,
        kind=KINDS["diagnosis" if "diagnosis" in tags else kind],
        title=title[:1].upper() + title[1:],
        details=" · ".join(filter(None, details)),
    )


def _hospital_title(tags: list[str]) -> str:
    if "ed" not in tags:
        return "Hospital stay"
    return "ED visit, then admitted" if "stay" in tags else "ED visit"


def _amounts(
    record: SimpleNamespace, kind: str, tags: list[str], units: dict[str, str], condition: Condition
) -> Iterator[str]:
    if kind == "visit":
        if condition.tag in tags:
            yield f"{'Mainly for' if 'principal' in tags else 'With'} {condition.name}"
        if record.value is not None:
            yield count_of(record.value, "day")
    elif kind == "measurement":
        yield f"{_number(record.value)} {units[tags[0]]}".replace(" %", "%").strip()
    elif kind == "drug":
        if record.value is not None:
            yield f"Quantity {_number(record.value)}"
        if record.supply is not None:
            yield count_of(record.supply, "day")
        if record.refills:
            yield count_of(record.refills, "refill")


def _number(value: float) -> str:
    return f"{round(value, 2):,.10g}"
