"""The cache keeps what fits, weighs values truly, and works each one out once."""

import re
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyroaring import BitMap

from asthma_portal import caching
from asthma_portal.caching import bytes_held, cached
from asthma_portal.process.installation import checkout
from asthma_portal.programs.models import User
from benchmarks.drivers.services import wait_for

MB = 10**6


@pytest.fixture(autouse=True)
def five_megabytes(monkeypatch):
    monkeypatch.setattr(caching, "most_bytes", 5 * MB)
    caching.clear()


def loader(most=10):
    """A cached function that makes so many megabytes, and the names that it had to make."""
    made = []

    @cached(most)
    def load(name, megabytes=2):
        made.append(name)
        return SimpleNamespace(data=np.ones(megabytes * MB, np.uint8))

    return load, made


def test_the_least_recently_used_goes_when_the_bytes_run_out():
    load, made = loader()
    for name in "abac":
        load(name)
    caching.trim()
    for name in "acb":
        load(name)
    assert made == list("abcb")


def test_a_value_that_grows_later_is_dropped_without_anyone_asking():
    load, made = loader()
    load("a", 0).lazy = np.ones(6 * MB, np.uint8)
    load("b", 0)
    wait_for(lambda: len(caching._entries) == 1, 30)
    load("b", 0)
    assert made == list("ab")


def test_shared_parts_count_once():
    shared = np.ones(4 * MB, np.uint8)
    view = cached(10)(lambda start: shared[start:])
    views = [view(start) for start in range(3)]
    caching.trim()
    assert all(view(start) is views[start] for start in range(3))


def test_the_latest_stays_however_large_and_no_more_stay_than_were_asked_for():
    load, made = loader(most=1)
    load("a", 6)
    caching.trim()
    for name in "aba":
        load(name, 6)
    assert made == list("aba")


def test_a_key_that_was_deleted_can_still_be_dropped():
    load, made = loader(most=1)
    load(user := User(pk=1), 0)
    user.pk = None
    load("b", 0)
    assert len(made) == 2


def test_threads_share_one_load_and_a_failure_is_not_kept():
    started, go_on, calls = threading.Event(), threading.Event(), []

    @cached(1)
    def load():
        calls.append(1)
        if len(calls) == 1:
            raise OSError
        started.set()
        go_on.wait()
        return object()

    with pytest.raises(OSError, match=r"^$"):
        load()
    with ThreadPoolExecutor(3) as threads:
        asked = [threads.submit(load) for _ in range(3)]
        started.wait()
        go_on.set()
    assert (len({each.result() for each in asked}), len(calls)) == (1, 2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: {f"patient {n}": [(n / 3, f"reason {n}")] for n in range(10_000)},
        lambda: np.array([f"name {n}" for n in range(20_000)], object),
        lambda: pd.DataFrame({n: np.ones(9_000, "f4" if n % 2 else "f8") for n in range(140)}),
        lambda: pd.Series([f"name {n}" for n in range(50_000)], dtype="str"),
        lambda: list(np.ones((2_000, 500))),
        lambda: pa.array(range(200_000)),
    ],
)
def test_the_weight_is_near_what_was_allocated(make):
    make()
    tracemalloc.start()
    before = pa.total_allocated_bytes()
    value = make()
    allocated = tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes() - before
    tracemalloc.stop()
    assert bytes_held([value], set()) == pytest.approx(allocated, rel=0.3)


def test_only_many_small_values_are_cached_by_count_alone():
    """A cache of a few values is one of large values, which belong under `cached`."""
    sources = (path for path in checkout().glob("[a-z]*/**/*.py") if "tests" not in path.parts)
    few = re.compile(r"@lru_cache\((maxsize=)?(\d\d?|[A-Z_]+)\)")
    assert [path.name for path in sources if few.search(path.read_text())] == []


def test_a_bitmap_weighs_its_bits():
    assert bytes_held([BitMap(range(0, 800_000, 2))], set()) == pytest.approx(100_000, rel=0.1)
