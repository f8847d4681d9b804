"""How many rules a search may hold."""

from asthma_portal.errors import InputError

MEMORY_BUDGET = 1_000_000_000


class TooManyRules(InputError):
    """The thresholds admit more rules than `max_rules` or the memory budget allows."""


def bytes_per_rule(max_items: int) -> int:
    """The peak, while rules are sorted and their subsets looked up."""
    return 64 + 16 * max_items


def rule_limit(max_items: int, max_rules: int | None, memory_budget: int) -> int:
    affordable = memory_budget // bytes_per_rule(max_items)
    return affordable if max_rules is None else min(max_rules, affordable)


def too_many_rules(limit: int, max_rules: int | None, memory_budget: int) -> TooManyRules:
    budget = f"the memory budget of {memory_budget / 1e6:,g} MB"
    return TooManyRules(
        f"These thresholds yield more than {limit:,} rules, which is past "
        f"{'the limit set' if limit == max_rules else budget}. Raise the minimum commonality or "
        "confidence, allow fewer items per rule, or use fewer features."
    )
