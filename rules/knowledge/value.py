"""Knowledge as a frozen value, apart from any database or analysis."""

from dataclasses import dataclass, field

from cohorts.features import Wording
from rules.items import Item


@dataclass(frozen=True)
class Mark:
    item: Item
    allowed: bool


@dataclass(frozen=True)
class Knowledge:
    marks: tuple[Mark, ...] = ()
    wording: dict[str, Wording] = field(default_factory=dict)
    cut_points: dict[str, tuple[float, ...]] = field(default_factory=dict)
