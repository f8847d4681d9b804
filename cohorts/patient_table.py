"""A cohort in memory: one typed row per patient and period."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.formats import Format
from cohorts.columns import Columns
from cohorts.features import Feature

UNKNOWN = -1


@dataclass(frozen=True)
class Period:
    """`end` is the index date, where the label is a year, a quarter, a month or a date."""

    label: str
    end: date | None = None


@dataclass(frozen=True)
class Layout:
    """All that is known of a table apart from its rows. Periods are listed earliest first."""

    columns: Columns
    features: tuple[Feature, ...]
    periods: tuple[Period, ...] = ()
    notices: tuple[str, ...] = ()


COHORT = Format("cohort", Layout)


@dataclass(frozen=True, eq=False)
class PatientTable:
    """Three frames with the same rows, each indexed from 0.

    `keys` has `id` (text, as typed), `period` (a position in `layout.periods`; 0 without periods),
    `outcome` (1, 0 or UNKNOWN) and, if scores were made elsewhere, `given_risk`.
    `values` has a column per feature: float64 with NaN for missing, or categorical text.
    `details` has the text that is shown or grouped by, and never learned from.
    """

    layout: Layout
    keys: pd.DataFrame
    values: pd.DataFrame
    details: pd.DataFrame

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
    def given_risk(self) -> FloatArray:
        return self.keys["given_risk"].to_numpy()

    def take(self, rows: IntArray | BoolArray) -> Self:
        keys, values, details = (
            frame.iloc[rows].reset_index(drop=True)
            for frame in (self.keys, self.values, self.details)
        )
        return replace(self, keys=keys, values=values, details=details)

    def last_rows(self, among: BoolArray) -> IntArray:
        """Each patient's last row among those given: the latest period, then the lowest line."""
        keys = self.keys[among].sort_values("period", kind="stable")
        return np.sort(keys.drop_duplicates("id", keep="last").index.to_numpy())

    def to_arrow(self) -> pa.Table:
        parts = {"keys": self.keys, "values": self.values, "details": self.details}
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

        return cls(layout, frame("keys/"), frame("values/"), frame("details/"))

    def to_bytes(self) -> bytes:
        return COHORT.to_parquet(self.layout, self.to_arrow())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls.from_arrow(*COHORT.from_parquet(data))
