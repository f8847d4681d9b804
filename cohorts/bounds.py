"""Bounds: cells such as `>60`, `<0.01` and `90+`, which give one end of a number."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

import pandas as pd

from asthma_portal.arrays import FloatArray

_NUMBER = r"-?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d\d?)?"
_SIGN_FIRST = re.compile(rf"([<>]=?|[≤≥]) ?\$?({_NUMBER}) ?%?", re.IGNORECASE | re.ASCII)
_OR_MORE = re.compile(
    rf"\$?({_NUMBER})(?: ?\+| (?:or|and) (?:more|over|older|above))", re.IGNORECASE | re.ASCII
)
# Whatever could be a bound, with either decimal mark. `Bound.of` has the last word.
LIKE_A_BOUND = r"[<>≤≥].{1,20}|\$?\d.{0,15}(\+|more|over|older|above)"


@dataclass(frozen=True)
class Bound:
    """One end of a number, which lies above `limit` if `upward`, and never on it if `strict`."""

    limit: Decimal
    upward: bool
    strict: bool

    @classmethod
    def of(cls, text: str) -> Self | None:
        """The bound that a text states, with a point as its decimal mark; otherwise None."""
        if found := _SIGN_FIRST.fullmatch(text):
            sign, number = found.groups()
        elif found := _OR_MORE.fullmatch(text):
            sign, number = ">=", found[1]
        else:
            return None
        limit = Decimal(number.replace(",", ""))
        return cls(limit, upward=sign[0] in ">≥", strict=sign in ("<", ">"))

    @property
    def value(self) -> float:
        """What a model sees: the nearest number that could be meant, so 61 for `>60`."""
        step = Decimal(self.strict).scaleb(min(0, int(self.limit.as_tuple().exponent)))
        return float(self.limit + step if self.upward else self.limit - step)

    def settles(self, cut: float) -> bool:
        """Whether it is certain on which side of a cut the true number lies."""
        limit = float(self.limit)
        return (cut < limit or (cut == limit and self.strict)) if self.upward else cut >= limit


def as_numbers(cells: pd.Series) -> FloatArray:
    """Cells that may be stored as text, as numbers: 90 for `>89`, and NaN for a word."""
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    words = cells[numbers.isna()].dropna().unique()
    bounds = {text: bound.value for text in words if (bound := Bound.of(text))}
    return (numbers.fillna(cells.astype(object).map(bounds)) if bounds else numbers).to_numpy()
