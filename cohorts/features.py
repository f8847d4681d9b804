"""What a column is to the product: its kind, and the words that people know it by."""

import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

_TYPOGRAPHY = str.maketrans("’–", "'-")


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"


@dataclass(frozen=True)
class Wording:
    """The words that describe a feature in a sentence.

    Blank parts are worked out from the column's name (see `rules.sentences`).

    `label` is written as it would stand inside a sentence: "ED visits", "oxygen saturation".
    `phrasing` places the range or category with `{value}`: "{value} ED visits in the past year".
    `values` puts categories into words: {"D": "drowsy"}.
    """

    label: str = ""
    unit: str = ""
    phrasing: str = ""
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Direction:
    """Which way a risk may move as a number grows, all else being equal.

    `blank` is the number that a blank counts as, where one more record can fill or empty the cell.
    With "neither", the same record can move the number both ways, so no model learns from it.
    """

    risk: Literal["up", "down", "neither"]
    blank: float | None = None

    @property
    def sign(self) -> int:
        return {"up": 1, "down": -1, "neither": 0}[self.risk]


@dataclass(frozen=True)
class Feature:
    """A column that a model can learn from.

    `numbered` marks categories whose codes are whole numbers, so that `6.0` is read as `6`.
    """

    name: str
    kind: Kind
    wording: Wording = field(default_factory=Wording)
    protected: bool = False
    numbered: bool = False


def category_key(value: str) -> str:
    """What makes two spellings one category: `Female`, `female ` and `FEMALE` share a key."""
    plain = unicodedata.normalize("NFKC", value).translate(_TYPOGRAPHY)
    return " ".join(plain.casefold().split()).removesuffix(".")
