"""When the second model is adopted, and what it gives on new patients of its subgroup."""

from collections.abc import Iterator

import numpy as np

from asthma_portal.progress import silent
from benchmarks.figures import Figure
from benchmarks.inputs.known_causes import SUBGROUP, auc_of, site_table
from scoring.analysis.fit import fit_model
from scoring.risk.dual_model import DualModel
from scoring.settings.analysis import ModelSettings, Targeting
from scoring.settings.subgroup import Subgroup

ROWS = 8_000
SEEDS = 10
TARGET = Subgroup.parse(SUBGROUP)


def measure() -> Iterator[Figure]:
    adopted, before, after = _runs(drift=1)
    yield Figure("Other causes: adopted", adopted, f"of {SEEDS}", at_least=SEEDS - 1)
    yield Figure("Other causes: the subgroup's AUC before", before)
    yield Figure("Other causes: the subgroup's AUC after", after, at_least=round(before + 0.05, 3))

    adopted, before, after = _runs(drift=0.3)
    yield Figure("Partly other causes: adopted", adopted, f"of {SEEDS}")
    yield Figure("Partly other causes: the subgroup's AUC before", before)
    yield Figure("Partly other causes: the subgroup's AUC after", after)

    adopted, before, after = _runs(drift=0)
    yield Figure("The same causes: adopted", adopted, f"of {SEEDS}", at_most=SEEDS / 10)
    yield Figure("The same causes: the subgroup's AUC before", before)
    yield Figure("The same causes: the subgroup's AUC after", after)


def _runs(drift: float) -> tuple[int, float, float]:
    """How many seeds adopt the second model, and the mean AUC without it and as decided."""
    new = site_table(50_000, seed=1_000, subgroup_drift=drift)
    new = new.take(TARGET.members(new))
    settings = ModelSettings(targeting=Targeting(subgroups=(TARGET,)))
    tables = (site_table(ROWS, seed, subgroup_drift=drift) for seed in range(SEEDS))
    models = [fit_model(table, settings, silent).model for table in tables]
    firsts = [model.first if isinstance(model, DualModel) else model for model in models]
    before, after = (np.mean([auc_of(model, new) for model in own]) for own in (firsts, models))
    return sum(isinstance(model, DualModel) for model in models), float(before), float(after)
