"""What a caller may ask of a search."""

import math
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress, silent
from rules.mining.ratios import ratio


@dataclass(frozen=True, kw_only=True)
class MiningOptions:
    """The keywords of `mine` and `mine_items`. A rule that is exactly at a minimum is kept."""

    max_items: int = 5
    min_commonality: float = 0.002
    min_count: int = 1
    min_confidence: float = 0.5
    max_rules: int | None = None
    memory_budget: int = 1_000_000_000
    shard: tuple[int, int] = (0, 1)
    progress: Progress = silent

    def __post_init__(self) -> None:
        _require_whole("max_items", self.max_items, 1)
        _require_whole("min_count", self.min_count, 0)
        _require_whole("max_rules", self.max_rules or 0, 0)
        _require_whole("memory_budget", self.memory_budget, 1)
        if self.shard[0] not in range(self.shard[1]):
            raise InputError(f"shard must be (i, n) with i from 0 to n - 1, not {self.shard}.")

    @property
    def confidence(self) -> Fraction:
        return ratio("min_confidence", self.min_confidence)

    def least(self, cases: int) -> int:
        """The least `with_outcome` of a rule, given how many rows have the outcome."""
        common = math.ceil(ratio("min_commonality", self.min_commonality) * cases)
        return max(1, int(self.min_count), common)


def _require_whole(name: str, value: int, lowest: int) -> None:
    if not isinstance(value, Integral) or value < lowest:
        raise InputError(f"{name} must be a whole number, {lowest} or more, not {value!r}.")
