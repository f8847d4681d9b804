"""What two large sites' bundles give a target site, on new patients of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from asthma_portal.progress import silent
from benchmarks.figures import Figure
from benchmarks.inputs.known_causes import auc_of, site_table
from scoring.risk.plain_model import TrainingData
from scoring.risk.split import split_rows
from scoring.settings.analysis import Method, ModelSettings
from scoring.sharing.bundle import Bundle
from scoring.sharing.export import BundleOrder, make_bundle
from scoring.sharing.transfer import borrow

SOURCE_ROWS = 8_000
SEEDS = 5
NOISE = 0.005
# A target's rows, and how far its causes are from the sources'.
TARGETS = {
    "Small, same causes": (400, 0),
    "Small, partly other causes": (400, 0.3),
    "Large, same causes": (8_000, 0),
    "Large, partly other causes": (8_000, 0.3),
    "Small, other causes": (400, 1),
    "Middling, other causes": (2_000, 1),
}


def measure() -> Iterator[Figure]:
    sources = [site_table(SOURCE_ROWS, seed) for seed in (101, 102)]
    bundles = [
        make_bundle(table, BundleOrder(site="Source"), key="secret").bundle for table in sources
    ]
    for name, (rows, drift) in TARGETS.items():
        aucs = _mean_aucs(rows, drift, bundles)
        yield from (Figure(f"{name}: {method}", aucs[method]) for method in Method)
        floor = max(aucs[Method.LOCAL], aucs[Method.STACKING]) - NOISE
        yield Figure(f"{name}: as chosen", aucs["chosen"], at_least=round(floor, 3))

    shuffled = np.random.default_rng(0).permutation(sources[0].keys["outcome"])
    noise = replace(sources[0], keys=sources[0].keys.assign(outcome=shuffled))
    aucs = _mean_aucs(400, 0, [make_bundle(noise, BundleOrder(site="Noise"), key="secret").bundle])
    harm = aucs[Method.LOCAL] - aucs["chosen"]
    yield Figure("AUC lost to a source whose outcomes were shuffled", harm, at_most=NOISE)


def _mean_aucs(rows: int, drift: float, bundles: Sequence[Bundle]) -> dict[str, float]:
    """Of each candidate, and of the one chosen. With every source set aside, all are local."""
    new, aucs = site_table(20_000, seed=1_000, site_drift=drift), []
    for seed in range(SEEDS):
        table = site_table(rows, seed, site_drift=drift)
        training_data = TrainingData(
            table, split_rows(table, ModelSettings()), table.layout.features, seed=0
        )
        transfer = borrow(training_data, bundles, None, silent)
        own = {method: auc_of(each.finish(), new) for method, each in transfer.attempts.items()}
        aucs.append(dict.fromkeys([*Method, "chosen"], own[transfer.facts.chosen]) | own)
    return {name: float(np.mean([each[name] for each in aucs])) for name in aucs[0]}
