"""The miner beside pyfim's FP-growth, a C library, which is built into a scratch folder."""

import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray
from asthma_portal.process.installation import data_dir
from benchmarks.figures import Figure, seconds
from benchmarks.inputs.paper_table import paper_frame
from rules.mining import miner
from rules.mining.threads import core_count

PEER = "pyfim==6.28"
COMMONALITY, CONFIDENCE, MAX_ITEMS = 0.002, 0.3, 5
mine = partial(
    miner.mine, max_items=MAX_ITEMS, min_commonality=COMMONALITY, min_confidence=CONFIDENCE
)


def measure() -> Iterator[Figure]:
    frame, outcome = _items(features=20)
    rules = len(mine(frame, outcome))
    own = seconds(partial(mine, frame, outcome), repeat=3)
    peers_rules, peers = _pyfim(frame, outcome)
    yield Figure(f"20 features: {rules:,} rules", own, "s")
    yield Figure("Rules more or fewer than pyfim's", abs(rules - peers_rules), at_most=0)
    yield Figure("pyfim: one call, on one core", peers, "s")
    name = f"Speed against it: best of three, on {core_count()} cores"
    yield Figure(name, peers / own, "times", at_least=80)
    if os.uname().machine == "x86_64":
        yield Figure("The same without AVX-512", peers / _without_avx512(), "times", at_least=80)
    if hasattr(os, "sched_setaffinity"):
        alone = _on_one_core(partial(mine, frame, outcome))
        yield Figure("Speed against it: one call, on one core", peers / alone, "times")

    frame, outcome = _items(features=50)
    rules = len(mine(frame, outcome))
    yield Figure(f"50 features: {rules:,} rules", seconds(partial(mine, frame, outcome), 3), "s")


def _items(features: int) -> tuple[pd.DataFrame, BoolArray]:
    """The features that go most with the outcome, each cut at its median and in its upper tail."""
    table = paper_frame().dropna(subset="hospital_visit").select_dtypes("number")
    outcome = table.pop("hospital_visit").astype(bool)
    top = table.corrwith(outcome).nlargest(features).index
    cuts = {name: np.unique(table[name].quantile([0.5, 0.85, 0.97])) for name in top}
    ranges = {name: pd.cut(table[name], [-np.inf, *cuts[name], np.inf]) for name in top}
    return pd.DataFrame(ranges), outcome.to_numpy()


def _pyfim(frame: pd.DataFrame, outcome: BoolArray) -> tuple[int, float]:
    """How many rules it finds, and its seconds, not counting the making of its input."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--target", data_dir(), PEER], check=True)
    sys.path.append(str(data_dir()))
    import fim

    codes = np.column_stack([column.cat.codes for _, column in frame.items()]).astype(int)
    items = np.where(codes < 0, -1, 1 + codes + 10 * np.arange(codes.shape[1]))
    rows = np.column_stack([items, np.where(outcome, 0, -1)]).tolist()
    baskets = [[item for item in row if item >= 0] for row in rows]
    found: list[tuple[int, tuple[int, ...], int, int]] = []
    search = partial(
        fim.fpgrowth,
        target="r",
        supp=-math.ceil(COMMONALITY * outcome.sum()),
        conf=100 * CONFIDENCE - 1e-6,
        zmin=2,
        zmax=MAX_ITEMS + 1,
        report="ab",
        mode="o",
        appear={None: "a", 0: "c"},
    )
    taken = seconds(lambda: found.extend(search(baskets)))
    return sum(hits >= CONFIDENCE * matched for *_, hits, matched in found), taken


def _on_one_core(work: Callable[[], object]) -> float:
    """Seconds. The miner starts its threads at each call, and they keep to this one's cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        return seconds(work)
    finally:
        os.sched_setaffinity(0, cores)


def _without_avx512() -> float:
    """In a process whose kernels are compiled for a processor of 2013."""
    older = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": data_dir()}
    command = [sys.executable, "-m", __name__]
    return float(subprocess.check_output(command, env=os.environ | older))


if __name__ == "__main__":
    print(seconds(partial(mine, *_items(features=20)), repeat=4))
