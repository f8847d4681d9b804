"""What two large sites' bundles give a target site, on new patients of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from asthma_portal.progress import silent
from benchmarks.figures import Figure
from benchmarks.known_causes import auc_of, site_table
from scoring.fit import fit_model
from scoring.settings import Method, ModelSettings
from scoring.sites.bundle import Bundle
from scoring.sites.export import Order, make_bundle

SOURCE_ROWS = 8_000
SEEDS = 5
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
    bundles = [make_bundle(table, Order(site="Source")).bundle for table in sources]
    for name, (rows, drift) in TARGETS.items():
        aucs = {method: _mean_auc(rows, drift, bundles, method) for method in Method}
        yield from (Figure(f"{name}: {method}", auc) for method, auc in aucs.items())
        floor = aucs[Method.LOCAL] - 0.02
        if name == "Small, same causes":
            floor = aucs[Method.STACKING] + 0.02
        chosen = _mean_auc(rows, drift, bundles, None)
        yield Figure(f"{name}: as chosen", chosen, at_least=round(floor, 3))

    shuffled = np.random.default_rng(0).permutation(sources[0].keys["outcome"])
    noise = replace(sources[0], keys=sources[0].keys.assign(outcome=shuffled))
    useless = make_bundle(noise, Order(site="Noise")).bundle
    harm = _mean_auc(400, 0, [], None) - _mean_auc(400, 0, [useless], None)
    yield Figure("AUC lost to a source whose outcomes were shuffled", harm, at_most=0.005)


def _mean_auc(rows: int, drift: float, bundles: Sequence[Bundle], method: Method | None) -> float:
    new = site_table(20_000, seed=1_000, site_drift=drift)
    settings = ModelSettings(sources=tuple(each.source for each in bundles), transfer=method)
    tables = (site_table(rows, seed, site_drift=drift) for seed in range(SEEDS))
    models = (fit_model(table, settings, silent, bundles).model for table in tables)
    return float(np.mean([auc_of(model, new) for model in models]))
