"""Whether the draw tells the truth, in simulated programs whose true effect is known.

Each program runs for two years, through the product's own draw, estimator and forecast. Patients
differ in their rate of visits far more than their risk says, and care managers can see that.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from asthma_portal.arrays import BoolArray, FloatArray
from benchmarks.figures import Figure
from care.effect.estimates import DrawnPatients, VisitsAvoided, visits_avoided
from care.effect.lots import draw_lots
from care.effect.power import Forecast
from scoring.stats.auc import Estimate

PROGRAMS = 500
SEEDS = range(5)
YEARS, REFRESHES = 2, 24
NEWLY_FLAGGED, UPTAKE, TAKEN = 0.5, 0.6, 0.05
LEAVE_THE_DATA_A_YEAR, DROP_OUT = 0.1, 0.2
REDUCTION = 0.3


@dataclass(frozen=True)
class Site:
    """`dispersion` is the variance of true rates about the model's, which `scale` makes wrong."""

    flagged: int = 2_700
    share: float = 1 / 2
    dispersion: float = 1
    scale: float = 1

    def risks(self, count: int, rng: np.random.Generator) -> FloatArray:
        return expit(-1.7 + rng.exponential(0.5, count).clip(max=2))

    def forecast(self, rng: np.random.Generator) -> Forecast:
        places = self.flagged * (self.share * UPTAKE + (1 - self.share) * TAKEN)
        return Forecast(self.risks(self.flagged, rng), places, self.share, UPTAKE, NEWLY_FLAGGED)


class Simulated(NamedTuple):
    """One program. The truths are visits avoided per 100 a year, as the estimates are."""

    found: VisitsAvoided
    per_offered: float
    per_enrolled: float
    naive: float


def simulate(site: Site, reduction: float, rng: np.random.Generator) -> Simulated:
    """`reduction` is the average over those who enroll. One who drops out gains nothing."""
    risk, offered, drawn_at = _draws(site, rng)
    count = len(risk)
    sickness = rng.gamma(1 / site.dispersion, site.dispersion, count)
    rate = site.scale * risk / (1 - risk) * sickness
    leaves_after = rng.exponential(-1 / np.log(1 - LEAVE_THE_DATA_A_YEAR), count)
    years = np.minimum(np.minimum(YEARS - drawn_at, 1), leaves_after)

    is_picked = rng.random(count) < TAKEN * rate / rate.mean()
    accepts = is_picked | (rng.random(count) < (UPTAKE - TAKEN) / (1 - TAKEN))
    if_offered = accepts * np.maximum(years - rng.uniform(0, 2 / 12, count), 0)
    if_waiting = is_picked * np.maximum(if_offered - rng.uniform(0, 2 / 12, count), 0)
    saved_a_year = rate * reduction / (1 - DROP_OUT) * (rng.random(count) >= DROP_OUT)

    enrolled = np.where(offered, if_offered, if_waiting)
    visits = rng.poisson(rate * years - saved_a_year * enrolled)
    found = visits_avoided(DrawnPatients(offered, risk, years, visits.astype(float), enrolled))
    assert found
    extra = if_offered - if_waiting
    avoided = 100 * saved_a_year @ extra
    others, theirs = (visits[own].sum() / years[own].sum() for own in (enrolled == 0, enrolled > 0))
    return Simulated(found, avoided / years.sum(), avoided / extra.sum(), 100 * (others - theirs))


def _draws(site: Site, rng: np.random.Generator) -> tuple[FloatArray, BoolArray, FloatArray]:
    """Each patient's risk, group and year of draw: the first list, then the newcomers."""
    sizes = [
        site.flagged,
        *rng.poisson(site.flagged * NEWLY_FLAGGED * YEARS / REFRESHES, REFRESHES),
    ]
    risks = [site.risks(size, rng) for size in sizes]
    offered = [draw_lots(each, site.share, rng) for each in risks]
    times = np.r_[0, (np.arange(REFRESHES) + 0.5) * YEARS / REFRESHES]
    return np.concatenate(risks), np.concatenate(offered), np.repeat(times, sizes)


def measure() -> Iterator[Figure]:
    site, seeds = Site(), len(SEEDS)
    runs = [_figures(site, seed) for seed in SEEDS]
    for figure in runs[0]:
        yield replace(figure, name=f"Seed {SEEDS[0]}: {figure.name}")
    for same in zip(*runs, strict=True):
        values = [each.value for each in same]
        name = f"{seeds} seeds: {same[0].name} ({', '.join(f'{each:.1f}' for each in values)})"
        yield replace(same[0], name=name, value=float(np.mean(values)))
    # The forecast's assumptions are wrong here, so only the estimates are held to their targets.
    hard = Site(flagged=400, share=1 / 3, dispersion=3, scale=0.6)
    for same in zip(*(_figures(hard, seed) for seed in SEEDS), strict=True):
        name = f"Small, skewed site, risks too high, {seeds} seeds: {same[0].name}"
        figure = replace(same[0], name=name, value=float(np.mean([each.value for each in same])))
        yield replace(figure, at_least=None, at_most=None) if "power" in name else figure


def _figures(site: Site, seed: int) -> list[Figure]:
    rng = np.random.default_rng(seed)
    none, known = ([simulate(site, cut, rng) for _ in range(PROGRAMS)] for cut in (0, REDUCTION))
    stated = 100 * site.forecast(rng).power(REDUCTION, YEARS)
    measured = _percent([each.found.per_offered.low > 0 for each in known])
    false = _percent([each.found.is_beyond_chance for each in none])
    figures = [Figure("no effect, one is claimed", false, "%", at_most=7)]
    for name, programs in (("no effect", none), ("known effect", known)):
        for per in ("offered", "enrolled"):
            pairs = [(getattr(p.found, f"per_{per}"), getattr(p, f"per_{per}")) for p in programs]
            covered = _percent([_covers(*pair) for pair in pairs])
            figures.append(Figure(f"{name}, covered per {per}", covered, "%", at_least=93))
        errors = {
            "draw": [
                p.found.per_enrolled.value - p.per_enrolled
                for p in programs
                if p.found.per_enrolled
            ],
            "naive comparison": [p.naive - p.per_enrolled for p in programs],
        }
        figures += (
            Figure(f"{name}, bias of the {how}", float(np.mean(own)), "per 100 enrolled")
            for how, own in errors.items()
        )
    return [
        *figures,
        Figure(
            "known effect, truth",
            float(np.mean([p.per_enrolled for p in known])),
            "per 100 enrolled",
        ),
        Figure("stated power", stated, "%"),
        Figure("measured power", measured, "%"),
        Figure("power, stated less measured", stated - measured, "points", at_least=-5, at_most=5),
    ]


def _covers(estimate: Estimate | None, truth: float) -> bool:
    """No interval counts as a miss."""
    return estimate is not None and estimate.low <= truth <= estimate.high


def _percent(hits: list[bool]) -> float:
    return 100 * float(np.mean(hits))
