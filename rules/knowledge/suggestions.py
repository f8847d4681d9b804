"""The marks that the data and earlier decisions suggest, and why."""

import math
from dataclasses import dataclass, replace

from rules.items import Binning, Counts
from rules.knowledge.knowledge import Knowledge, Mark
from rules.knowledge.resolution import resolve

Z_95 = 1.959964


@dataclass(frozen=True)
class Suggestion:
    """A suggested mark, and why. `allowed` is None where there is nothing to suggest."""

    allowed: bool | None
    why: str


def suggest(number: int, mark: Mark, knowledge: Knowledge, binning: Binning) -> Suggestion:
    """Suggest an item's mark. A decision on an earlier item like it outranks the data."""
    if binning.feature_named[mark.item.feature].protected:
        return Suggestion(None, "The feature is protected.")
    earlier = knowledge.mark(mark.carried_from)
    if mark.allowed is None and earlier and earlier.allowed is not None:
        decided = "allowed" if earlier.allowed else "disallowed"
        return Suggestion(earlier.allowed, f"The nearest earlier range was {decided}.")
    return _from_rate(binning.counts[number], binning.base)


def with_suggestions(knowledge: Knowledge, binning: Binning) -> Knowledge:
    """Give every undecided item its suggested mark."""
    return knowledge.with_marks(
        replace(mark, allowed=suggest(number, mark, knowledge, binning).allowed)
        if mark.allowed is None
        else mark
        for number, mark in enumerate(resolve(knowledge, binning).marks)
    )


def suggested_knowledge(binning: Binning) -> Knowledge:
    """The suggested marks alone, for work that no clinician has reviewed."""
    return with_suggestions(Knowledge(), binning)


def _from_rate(counts: Counts, base: Counts) -> Suggestion:
    """Suggest a mark from the item's rate. "Clearly" is by the score test, at 95%."""
    margin = Z_95 * math.sqrt(base.rate * (1 - base.rate) / max(counts.matched, 1))
    if counts.rate > base.rate + margin:
        return Suggestion(True, f"{counts.rate / base.rate:.1f} times the base rate.")
    if counts.rate > base.rate:
        return Suggestion(True, "Above the base rate, but within chance.")
    if counts.rate < base.rate - margin:
        return Suggestion(False, "Clearly below the base rate.")
    return Suggestion(None, "Not above the base rate, nor clearly below.")
