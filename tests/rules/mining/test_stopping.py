import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest

from rules.mining import TooManyRules, mine_items
from tests.rules.mining.tables import random_items

ENDLESS = np.ones((200, 100), bool), np.arange(200), np.arange(100) < 60  # 10^16 sets of ten.


def test_billions_of_rules_stop_at_the_budget_with_advice():
    with pytest.raises(TooManyRules, match=r"memory budget of 20 MB\. Raise the minimum"):
        mine_items(*ENDLESS, max_items=10, memory_budget=20_000_000)


@pytest.mark.parametrize("max_items", [1, 3])
def test_max_rules_is_the_most_that_is_allowed(max_items):
    table, asked = random_items(1, 300, 12), {"max_items": max_items, "min_confidence": 0}
    count = len(mine_items(*table, **asked))
    assert len(mine_items(*table, max_rules=count, **asked)) == count
    with pytest.raises(TooManyRules, match="the limit set"):
        mine_items(*table, max_rules=count - 1, **asked)


def test_a_search_that_fills_its_budget_stays_within_it():
    table = ENDLESS[0][:50], ENDLESS[1][:50], ENDLESS[2]
    budget = 33_000_000
    mine_items(*table, max_items=2)  # Compiling is not part of the budget.
    with pytest.raises(TooManyRules):
        mine_items(*table, max_items=4, memory_budget=budget * 9 // 10)
    tracemalloc.start()
    mine_items(*table, max_items=4, memory_budget=budget).prune(0.15)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < budget


def test_too_many_items_for_the_budget_are_refused():
    with pytest.raises(TooManyRules, match="items are common enough to search"):
        mine_items(*ENDLESS, memory_budget=1000)


def test_progress_runs_from_nothing_to_all():
    shares = []
    mine_items(*random_items(1, 300, 12), progress=lambda stage, done: shares.append(done))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_progress_can_cancel_an_endless_search_and_no_thread_is_left():
    threads, reporters = threading.active_count(), []

    def cancel(stage, done):
        reporters.append(threading.current_thread())
        if len(reporters) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        mine_items(*ENDLESS, max_items=10, min_confidence=0.9, progress=cancel)
    assert set(reporters) == {threading.current_thread()}
    assert threading.active_count() == threads


def test_importing_the_miner_does_not_load_numba():
    check = "import sys, rules.mining; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
