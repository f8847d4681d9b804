"""Numbers as a report writes them."""

from scoring.stats.auc import Estimate
from scoring.stats.shares import Share

NOT_ESTIMABLE = "not estimable"
NOTHING = "–"


def percent(rate: float | None) -> str:
    """Write a percentage. Rounding never turns "nearly all" into 100%, or "a few" into 0%."""
    if rate is None:
        return NOTHING
    if rate in (0, 1):
        return f"{rate:.0%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text := f"{rate:.1%}", text)


def counted(share: Share) -> str:
    return f"{share.count:,} of {share.of:,}"


def share_of(share: Share) -> str:
    return f"{percent(share.rate)} ({counted(share)})" if share.of else NOTHING


def percent_range(estimate: Estimate | None) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}" if estimate else NOTHING


def auc_value(auc: Estimate | None) -> str:
    return f"{auc.value:.3f}" if auc else NOT_ESTIMABLE


def auc_range(auc: Estimate | None) -> str:
    return f"{auc.low:.3f} to {auc.high:.3f}" if auc else NOTHING


def auc_with_range(auc: Estimate | None) -> str:
    return f"{auc_value(auc)}\n{auc_range(auc)}" if auc else NOT_ESTIMABLE


def gain_with_range(gain: Estimate | None) -> str:
    if gain is None:
        return NOT_ESTIMABLE
    if gain.low == gain.high == 0:
        return "none"
    return f"{gain.value:+z.3f}\n{gain.low:+z.3f} to {gain.high:+z.3f}".replace("-", "−")


def p_value(p: float | None) -> str:
    """Write a P value as the paper's journal does: no leading zero, and three places below .01."""
    if p is None:
        return NOT_ESTIMABLE
    if p < 0.001:
        return "<.001"
    if p > 0.99:
        return ">.99"
    near_a_threshold = p < 0.01 or round(p, 2) == 0.05
    return f"{p:.{3 if near_a_threshold else 2}f}".removeprefix("0")
