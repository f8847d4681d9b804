"""`python -m rules.warm_up` compiles the kernels, so that the first analysis need not wait."""

import numpy as np

from rules.mining import mine_items
from rules.rates import RatingRows, rate_rules

if __name__ == "__main__":
    everyone = RatingRows(np.ones((3, 8), bool), np.arange(8) > 0, np.full(8, 0.5))
    rate_rules(mine_items(everyone.membership, np.arange(3), everyone.outcome), everyone, 1)
