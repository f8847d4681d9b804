"""Thresholds as integer ratios. In floats, `0.65 - 0.5 <= 0.15` is false."""

from fractions import Fraction

from asthma_portal.errors import InputError

MAX_DENOMINATOR = 10_000
MAX_ROWS = 30_000_000  # Pruning multiplies two counts and a denominator in 64 bits.


def ratio(name: str, share: float) -> Fraction:
    """Reads 0.15 as 3/20, and a computed share as the nearest fraction that cannot overflow."""
    if not 0 <= share <= 1:
        raise InputError(f"{name} must be between 0 and 1, such as 0.5 for 50%, not {share}.")
    return Fraction(float(share)).limit_denominator(MAX_DENOMINATOR)
