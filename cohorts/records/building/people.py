"""What is known of the person rather than from records: demographics, area and details."""

import pandas as pd

from cohorts.features import Feature, Kind, Wording
from cohorts.records.catalog.people import AREA_WORDING
from cohorts.records.reading import ReadResult
from cohorts.records.schema import GROUPS

UNKNOWN = "unknown or not reported"


def demographics(rows: pd.DataFrame) -> pd.DataFrame:
    values: dict[str, pd.Series] = {"age": rows["age"].astype(float)}
    for name, groups in GROUPS.items():
        known = rows[name].map({group: group for group in groups})
        values[name] = known.fillna(UNKNOWN).astype("category")
    return pd.DataFrame(values)


def area_measures(read: ReadResult, rows: pd.DataFrame) -> pd.DataFrame:
    if read.areas is None:
        return rows[[]]
    return read.areas.reindex(rows["location"]).reset_index(drop=True)


def area_feature(name: str) -> Feature:
    label = f"the neighborhood's {name.removeprefix('area_').replace('_', ' ')}"
    return Feature(name, Kind.NUMBER, AREA_WORDING.get(name, Wording(label)))


def details(read: ReadResult, rows: pd.DataFrame) -> pd.DataFrame:
    if read.details is None:
        return rows[[]]
    return read.details.reindex(rows["id"]).fillna("").reset_index(drop=True)
