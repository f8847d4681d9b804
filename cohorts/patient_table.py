"""A cohort in memory: one typed row per patient and period."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.formats import Format, Upgrade
from cohorts.columns import Columns
from cohorts.features import Feature, Kind

UNKNOWN = -1
ROWS_PER_STRETCH = 100_000
FHIR_ID_FORM = r"[\w.-]{1,200}"  # R4 stops at 64 characters, but Epic does not.
HEADER_DETAILS = BIRTH_DATE, USUAL_CLINICIAN = "birth_date", "usual_clinician"
"""Details that a cohort from records has in the portal alone, and so among no choice of columns."""
FHIR_ID = "fhir_id"
"""The detail that an EHR knows a patient by. It is neither learned from nor shown."""


@dataclass(frozen=True)
class Period:
    """The stretch of time that a row describes.

    `end` is the index date, where the label is a year, a quarter, a month or a date.
    """

    label: str
    end: date | None = None

    @property
    def start(self) -> date | None:
        if self.end is None or self.label == self.end.isoformat():
            return self.end
        month = 1 if self.label.isdigit() else self.end.month - 2 * ("Q" in self.label)
        return date(self.end.year, month, 1)


@dataclass(frozen=True)
class Layout:
    """All that is known of a table apart from its rows. Periods are listed earliest first.

    `featureless` counts the current rows that were left out for having no features.
    """

    columns: Columns
    features: tuple[Feature, ...]
    periods: tuple[Period, ...] = ()
    notices: tuple[str, ...] = ()
    featureless: int = 0


def is_fhir_id(name: str) -> bool:
    return re.sub(r"[\W_]", "", name.casefold()) == "fhirid"


def widened(values: pd.DataFrame) -> pd.DataFrame:
    """Features with every number as float64."""
    return values.astype({name: float for name, kind in values.dtypes.items() if kind.kind == "i"})


def with_na_kept(layout: dict[str, Any]) -> dict[str, Any]:
    """Upgrades a layout from version 1, in which `NA` was a category and a model may know it."""
    categories = [each["name"] for each in layout["features"] if each["kind"] == Kind.CATEGORY]
    return layout | {"columns": layout["columns"] | {"keep_na": categories}}


COHORT = Format("cohort", Layout, upgrades=(Upgrade(with_na_kept), Upgrade()))


@dataclass(frozen=True, eq=False)
class PatientTable:
    """A layout and four frames with the same rows, each indexed from 0.

    `keys` has `id` (text, as typed), `period` (a position in `layout.periods`; 0 without periods),
    `outcome` (1, 0 or UNKNOWN) and, if scores were made elsewhere, `given_risk`.
    It also has `death_date` and `last_hospital_visit`, if columns were named for them.
    `values` has a column per feature: float64 with NaN for missing, or categorical text.
    In a table that was read `narrow`, counts are small integers. They are `widened` before they
    are shown, hashed or stored.
    `details` has the text that is shown or grouped by, and never learned from.
    `bounds` has a column for each number feature with cells such as `>60`, which holds their text.
    """

    layout: Layout
    keys: pd.DataFrame
    values: pd.DataFrame
    details: pd.DataFrame
    bounds: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def ids(self) -> list[str]:
        return self.keys["id"].tolist()

    @property
    def period(self) -> IntArray:
        return self.keys["period"].to_numpy()

    @property
    def labelled(self) -> BoolArray:
        return np.not_equal(self.keys["outcome"].to_numpy(), UNKNOWN)

    @property
    def outcome(self) -> BoolArray:
        """True for a poor outcome; False for a good one and for one not known yet."""
        return np.equal(self.keys["outcome"].to_numpy(), 1)

    @property
    def alive(self) -> BoolArray:
        """False for each row of a patient who has a date of death."""
        died = self.keys.get("death_date")
        return np.ones(len(self), bool) if died is None else died.isna().to_numpy()

    @property
    def given_risk(self) -> FloatArray:
        return self.keys["given_risk"].to_numpy()

    def fhir_ids(self) -> dict[str, str]:
        """Each patient's latest FHIR ID; blank if they have none, or share it with another."""
        name = next(filter(is_fhir_id, [*self.details, self.layout.columns.id]), None)
        if name is None:
            return {}
        given = self.details.get(name, self.keys["id"]).fillna("").str.removeprefix("Patient/")
        latest = self.keys.assign(given=given).sort_values("period", kind="stable")
        ids = latest.drop_duplicates("id", keep="last").set_index("id")["given"]
        usable = ids.str.fullmatch(FHIR_ID_FORM) & ~ids.duplicated(keep=False)
        return dict(zip(ids.index.tolist(), ids.where(usable, "").tolist(), strict=True))

    def current(self) -> BoolArray:
        """The rows that a refresh ranks: those with no outcome yet, or else the last period's."""
        by_period = self.labelled.all() or self.layout.columns.last_period_is_current
        return self.period == self.period.max() if by_period else ~self.labelled

    def featureless(self, names: Iterable[str], among: BoolArray) -> BoolArray:
        """Those of the rows that are blank in all of these features, and have no given risk."""
        blank = among & ("given_risk" not in self.keys)
        for name in names:
            if not blank.any():
                break
            blank &= self.values[name].isna().to_numpy()
        return blank

    def value(self, row: int, name: str) -> float | str:
        """One patient's value of a feature, to be shown. A bound is its text."""
        if name in self.bounds and isinstance(bound := self.bounds[name].iloc[row], str):
            return bound
        return cast(float | str, self.values[name].iloc[row])

    def typed(self, name: str) -> pd.Series:
        """A feature's values, as text if any of them is a bound."""
        if name not in self.bounds:
            return self.values[name]
        numbers = pa.array(self.values[name]).cast(pa.string()).to_pandas()
        return self.bounds[name].astype("str").fillna(numbers)

    def take(self, rows: IntArray | BoolArray | slice) -> Self:
        if not isinstance(rows, slice) and len(rows) == len(self) and _is_every_row(rows):
            return self
        keys, values, details = (
            frame.iloc[rows].reset_index(drop=True)
            for frame in (self.keys, self.values, self.details)
        )
        bounds = self.bounds if self.bounds.empty else self.bounds.iloc[rows].reset_index(drop=True)
        return replace(self, keys=keys, values=values, details=details, bounds=bounds)

    def widened(self) -> Self:
        return replace(self, values=widened(self.values))

    def last_rows(self, among: BoolArray) -> IntArray:
        """The row to rank each patient by: the latest period, then the lowest line.

        A row with no features is never one of them, and nor is that of a patient who has died.
        """
        among = among & self.alive
        keys = self.keys[among & ~self.featureless(self.values.columns, among)].sort_values(
            "period", kind="stable"
        )
        return np.sort(keys.drop_duplicates("id", keep="last").index.to_numpy())

    def to_arrow(self) -> pa.Table:
        parts = {"keys": self.keys, "values": widened(self.values), "details": self.details}
        parts["bounds"] = self.bounds
        # NaN is kept as it is, not as null, so that numbers pass both ways without a copy.
        return pa.table(
            {
                f"{part}/{name}": column.to_numpy() if column.dtype == float else column
                for part, frame in parts.items()
                for name, column in frame.items()
            }
        )

    @classmethod
    def from_arrow(cls, layout: Layout, table: pa.Table) -> Self:
        def frame(prefix: str) -> pd.DataFrame:
            names = [name for name in table.column_names if name.startswith(prefix)]
            part = table.select(names).to_pandas(split_blocks=True)
            part.columns = [name.removeprefix(prefix) for name in names]
            return part if names else pd.DataFrame(index=pd.RangeIndex(len(table)), columns=[])

        keys, values, details, bounds = map(frame, ("keys/", "values/", "details/", "bounds/"))
        for name in values.select_dtypes(object):  # Parquet keeps no type for an empty category.
            values[name] = values[name].astype("str").astype("category")
        return cls(layout, keys, values, details, bounds)

    def to_bytes(self) -> bytes:
        """A narrow table is written in stretches, so that it is never widened all at once."""
        if not any(kind.kind == "i" for kind in self.values.dtypes):
            return COHORT.to_parquet(self.layout, self.to_arrow())
        stretches = np.array_split(np.arange(len(self)), 1 + len(self) // ROWS_PER_STRETCH)
        tables = (self.take(rows).to_arrow() for rows in stretches)
        return COHORT.to_parquet(self.layout, next(tables), tables)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls.from_arrow(*COHORT.from_parquet(data))

    @classmethod
    def without_features_from_bytes(cls, data: bytes) -> Self:
        file = pq.ParquetFile(pa.BufferReader(data))
        parts = (name.partition("/")[::2] for name in file.schema_arrow.names)
        names = [
            f"{part}/{name}"
            for part, name in parts
            if part == "keys" or (part == "details" and is_fhir_id(name))
        ]
        return cls.from_arrow(*COHORT.from_arrow(file.read(names)))

    @classmethod
    def last_period_from_bytes(cls, data: bytes) -> Self:
        """A column at a time, so that the other periods are never all in memory."""
        file = pq.ParquetFile(pa.BufferReader(data))
        period = file.read(["keys/period"])[0].to_numpy()
        is_last, schema = pa.array(period == period.max()), file.schema_arrow
        columns = [file.read([name]).filter(is_last).combine_chunks()[0] for name in schema.names]
        return cls.from_arrow(*COHORT.from_arrow(pa.table(columns, schema=schema)))


def _is_every_row(rows: IntArray | BoolArray) -> bool:
    chosen = np.asarray(rows)
    return bool((chosen if chosen.dtype == bool else chosen == np.arange(len(chosen))).all())
