"""An exact miner of rules that predict an outcome. Importing it does not load numba."""

from rules.mining.budget import TooManyRules
from rules.mining.mined_rules import MinedRules, merge
from rules.mining.miner import mine, mine_items

__all__ = ["MinedRules", "TooManyRules", "merge", "mine", "mine_items"]
