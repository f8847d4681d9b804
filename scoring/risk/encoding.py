"""Features as the numbers that XGBoost sees.

Categories are coded here, from a stored vocabulary. XGBoost 3.2's own handling of pandas
categories silently misreads text that is not ASCII.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from asthma_portal.arrays import FloatArray, IntArray
from asthma_portal.errors import InputError
from cohorts.features import Feature, Kind, category_key

MAX_CATEGORIES = 60
MIN_CATEGORY_ROWS = 10
LARGEST = float(np.finfo(np.float32).max)
BATCH_ROWS = 100_000


def in_batches(rows: IntArray) -> list[IntArray]:
    """The rows in parts, for work whose memory should not grow with the table."""
    return np.array_split(rows, 1 + len(rows) // BATCH_ROWS)


@dataclass(frozen=True)
class Vocabulary:
    """A feature's category codes: one for each common category, and one for all the rare."""

    common: tuple[str, ...]
    rare: tuple[str, ...] = ()

    @classmethod
    def learn(cls, column: pd.Series) -> Self:
        counts = column.value_counts()
        seen = sorted((-rows, category_key(str(name))) for name, rows in counts.items() if rows)
        common = [name for rows, name in seen[:MAX_CATEGORIES] if -rows >= MIN_CATEGORY_ROWS]
        return cls(tuple(common), tuple(sorted(name for _, name in seen[len(common) :])))

    def encode(self, column: pd.Series) -> FloatArray:
        codes = dict.fromkeys(self.rare, len(self.common))
        codes |= {name: code for code, name in enumerate(self.common)}
        by_position = [codes.get(category_key(name), np.nan) for name in column.cat.categories]
        return np.array([*by_position, np.nan], np.float32)[column.cat.codes.to_numpy()]


@dataclass(frozen=True)
class Encoding:
    """The model's columns, in the order of their names. Those with a vocabulary are categories."""

    names: tuple[str, ...]
    vocabularies: dict[str, Vocabulary]

    @classmethod
    def learn(cls, features: Iterable[Feature], values: pd.DataFrame, rows: IntArray) -> Self:
        kinds = dict(sorted((feature.name, feature.kind) for feature in features))
        categories = (name for name, kind in kinds.items() if kind is Kind.CATEGORY)
        return cls(tuple(kinds), {n: Vocabulary.learn(values[n].iloc[rows]) for n in categories})

    @property
    def feature_types(self) -> list[str]:
        return ["c" if name in self.vocabularies else "q" for name in self.names]

    def encode(self, values: pd.DataFrame, rows: IntArray | None = None) -> FloatArray:
        """Rows by features, as float32 and stored by feature. Infinities are missing."""
        if missing := [name for name in self.names if name not in values]:
            raise InputError(
                f"The model needs columns that this table lacks: {', '.join(missing)}."
            )
        wanted = slice(None) if rows is None else rows
        columns = np.empty((len(self.names), len(values) if rows is None else len(rows)), "f4")
        place = {name: at for at, name in enumerate(self.names)}
        for name in place.keys() & self.vocabularies:
            columns[place[name]] = self.vocabularies[name].encode(values[name].iloc[wanted])
        numeric = [name for name in self.names if name not in self.vocabularies]
        # pandas is slow to hand over each column, so those of a short table come together.
        step = 1 + BATCH_ROWS // (1 + len(values))
        for names in (numeric[at : at + step] for at in range(0, len(numeric), step)):
            numbers = values[names].to_numpy()[wanted].T
            if numbers.dtype.kind == "f" and (vast := np.abs(numbers) > LARGEST).any():
                numbers = np.where(vast, np.nan, numbers)
            columns[[place[name] for name in names]] = numbers
        return columns.T

    def unseen(self, values: pd.DataFrame) -> dict[str, int]:
        """By feature, the rows with a category that the training rows never had."""
        counts = {
            name: int((np.isnan(vocabulary.encode(values[name])) & values[name].notna()).sum())
            for name, vocabulary in self.vocabularies.items()
        }
        return {name: rows for name, rows in counts.items() if rows}
