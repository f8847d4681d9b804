"""Signs that a column is broken: it has gone blank, become constant or changed its scale.

A choice of sicker patients moves every distribution, so no sign is a mere distance. Each is
something that choosing patients would not do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from scoring.drift.comparison import FeatureComparison
from scoring.drift.shifts import rounded

FEWEST_ROWS = 5
FEWEST_TO_KNOW_A_RANGE = 30
BY_CHANCE = 1e-6
LEAST_FACTOR = 1.5
RARE = 0.05


@dataclass(frozen=True)
class Sign:
    """`text` follows the column's name. `unless_sicker` marks what a very sick table could show."""

    text: str
    unless_sicker: bool = False


def sign_of_fault(column: FeatureComparison, outcome: BoolArray) -> Sign | None:
    """`outcome` is that of the old rows."""
    old, new = column.groups
    if blank := gone_blank(old > 0, new > 0):
        return blank
    outcome = outcome[old > 0]
    if not column.is_number:
        old, new = old[old > 0], new[new > 0]
        return _unknown_categories(old, new) or _piled_up(old, new, outcome)
    before, now = column.old.to_numpy()[old > 0], np.sort(column.new.to_numpy()[new > 0])
    rescaled = None if column.is_clock else _rescaled(before, now)
    signs = [_recoded(before, now), rescaled, _piled_up(before, now, outcome)]
    return min(filter(None, signs), key=lambda sign: sign.unless_sicker, default=None)


def gone_blank(old: BoolArray, new: BoolArray) -> Sign | None:
    """From whether each row is filled."""
    if not has_dwindled(old, new):
        return None
    return Sign(f"is blank for {_shares(~new, ~old)}", unless_sicker=not _has_vanished(old, new))


def has_dwindled(old: BoolArray, new: BoolArray) -> bool:
    """Whether a share of the rows has fallen to a third or by 25 points, and beyond chance.

    A rare share must be gone altogether.
    """
    if not len(old) or len(new) - new.sum() < FEWEST_ROWS:
        return False
    before, now = old.sum() / (len(old) + 1), new.mean()
    is_large = now <= max(before / 3, before - 0.25) if before >= RARE else now == 0
    return bool(is_large and bdtr(new.sum(), len(new), before) < BY_CHANCE)


def _has_vanished(old: BoolArray, new: BoolArray) -> bool:
    return bool(new.mean() <= old.mean() / 10)


def _unknown_categories(old: IntArray, new: IntArray) -> Sign | None:
    """A category seen once tells how often a new one turns up in the ordinary way."""
    was_known, is_known = np.bincount(old)[old] > 1, np.isin(new, old)
    if not has_dwindled(was_known, is_known):
        return None
    return Sign(
        f"has categories that the model never saw for {1 - is_known.mean():.0%} of patients"
    )


def _piled_up(old: np.ndarray, new: np.ndarray, outcome: BoolArray) -> Sign | None:
    """Sicker patients can gather on one value, but not on a value that goes with lower risk."""
    if not len(new):
        return None
    values, counts = np.unique(new, return_counts=True)
    value = values[counts.argmax()]
    had_it, has_it = old == value, new == value
    if not has_dwindled(~had_it, ~has_it):
        return None
    is_mild = had_it.any() and outcome[had_it].mean() < outcome.mean()
    stands_for_blank = value == 0 and had_it.mean() < RARE
    if not (is_mild or stands_for_blank or has_it.all()):
        return None
    what = "is 0" if value == 0 else "has one and the same value"
    is_sure = is_mild and _has_vanished(~had_it, ~has_it)
    return Sign(f"{what} for {_shares(has_it, had_it)}", unless_sicker=not is_sure)


def _recoded(old: FloatArray, new: FloatArray) -> Sign | None:
    """A column that had two values has others, as when 0 and 1 become 1 and 2."""
    codes, counts = np.unique(old, return_counts=True)
    if len(codes) != 2 or counts.min() < FEWEST_TO_KNOW_A_RANGE:
        return None
    if not _is_many(int((~np.isin(new, codes)).sum()), new):
        return None
    return Sign(f"is on another scale: it was only ever {rounded(codes[0])} or {rounded(codes[1])}")


def _rescaled(old: FloatArray, new: FloatArray) -> Sign | None:
    """Zeros are the same on every scale, so the other values are compared."""
    before, now = old[old != 0], new[new != 0]
    if len(before) < FEWEST_TO_KNOW_A_RANGE or len(now) < FEWEST_ROWS:
        return None
    low, high = np.quantile(before, [0.001, 0.999])
    lowest = min(low / LEAST_FACTOR, low * LEAST_FACTOR)
    highest = max(high / LEAST_FACTOR, high * LEAST_FACTOR)
    far = int(((now < lowest) | (now > highest)).sum())
    was, typical = np.median(np.abs(before)), np.median(np.abs(now))
    text = f"is on another scale: a typical value is {rounded(typical)}, and was {rounded(was)}"
    factor = max(typical / was, was / typical)
    is_moved = factor >= LEAST_FACTOR
    if _is_many(far, new) or far >= max(FEWEST_ROWS, len(now) / 2):
        usual = f"its usual range, {rounded(low)} to {rounded(high)}"
        return Sign(text if is_moved else f"is far outside {usual}, for {far:,} patients")
    if factor >= 1.25 and _has_other_steps(before, now):
        return Sign(text)
    beyond = np.count_nonzero((now < low) | (now > high))
    if is_moved and beyond >= max(FEWEST_ROWS, len(now) / 50):
        return Sign(text, unless_sicker=True) if _is_alike(before, now * was / typical) else None
    return None


def _has_other_steps(old: FloatArray, new: FloatArray) -> bool:
    """Whether whole numbers have become fractions, or all multiples of something."""
    if (old % 1).any():
        return False
    if (new % 1).any():
        return bool((new % 1 != 0).mean() > 0.5)
    step = np.gcd.reduce(new.astype(np.int64))
    return len(np.unique(new)) > 1 and (old % step == 0).mean() ** len(new) < BY_CHANCE


def _is_alike(old: FloatArray, new: FloatArray) -> bool:
    """By the Kolmogorov-Smirnov distance: at most 0.1, and what chance would add."""
    points = np.concatenate([old, new])
    first, second = (np.searchsorted(np.sort(x), points, "right") / len(x) for x in (old, new))
    return bool(np.abs(first - second).max() < 0.1 + np.sqrt(1 / len(old) + 1 / len(new)))


def _is_many(rows: int, among: FloatArray) -> bool:
    return rows >= max(FEWEST_ROWS, len(among) / 20)


def _shares(now: BoolArray, before: BoolArray) -> str:
    whom = "every patient" if now.all() else f"{min(now.mean(), 0.99):.0%} of patients"
    return f"{whom}, against {before.mean():.0%} before"
