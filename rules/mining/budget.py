"""How much a search may hold."""

from asthma_portal.errors import InputError
from rules.mining.options import MiningOptions


class TooManyRules(InputError):
    """The thresholds admit more than `max_rules` or the memory budget allows."""


def rule_limit(options: MiningOptions, width: int) -> int:
    """The most rules that may be found. Memory peaks while they are sorted and looked up."""
    affordable = options.memory_budget // (64 + 16 * width)
    return affordable if options.max_rules is None else min(options.max_rules, affordable)


def too_many_rules(options: MiningOptions, limit: int) -> TooManyRules:
    bound = "the limit set" if limit == options.max_rules else _budget(options)
    return TooManyRules(
        f"These thresholds yield more than {limit:,} rules, which is past {bound}. Raise the "
        "minimum commonality or confidence, allow fewer items per rule, or use fewer features."
    )


def require_room(options: MiningOptions, items: int, rows: int) -> None:
    """Refuse a search whose bits, one per item and row and one per pair, pass the budget."""
    if items * (rows + items) // 8 > options.memory_budget:
        raise TooManyRules(
            f"{items:,} or more items are common enough to search, which on {rows:,} rows is past "
            f"{_budget(options)}. Raise the minimum commonality, or use fewer features or rows."
        )


def _budget(options: MiningOptions) -> str:
    return f"the memory budget of {options.memory_budget / 1e6:,g} MB"
