"""One feature's page: its ranges against the base rate, example rules, and what might help."""

import math
from dataclasses import dataclass

from asthma_portal.caching import cached_property
from cohorts.features import category_key
from curation.workbench import FeatureItems, Workbench
from rules.items import Counts
from rules.knowledge import Intervention, Mark
from rules.knowledge.editing import is_allowed_or_suggested
from rules.knowledge.starter import Starter, starters_for, with_starter_library
from rules.knowledge.suggestions import Suggestion, suggest
from scoring.stats.auc import Estimate
from scoring.stats.shares import wilson_interval

EXAMPLES = 3
OFFERS = 3
TICK_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25)
MOST_TICKS = 4


@dataclass(frozen=True)
class ItemLine:
    """An item's row in the review. `at` places its rate on the chart, in percent of the width."""

    number: int
    text: str
    short: str
    mark: Mark
    carried_from: str
    suggestion: Suggestion
    counts: Counts
    rate: Estimate
    at: Estimate
    rules: int


@dataclass(frozen=True)
class StarterOffer:
    """A starter intervention to offer. `held` is the library's copy, which may be renamed."""

    key: int
    starter: Starter
    held: Intervention
    implies: str


class FeatureReview:
    """What one feature's page shows."""

    def __init__(self, bench: Workbench, feature: FeatureItems) -> None:
        self.bench, self.feature = bench, feature
        self.numbers = bench.binning.items_of[feature.name]
        self.place = bench.to_review.index(feature)
        self.previous = bench.to_review[self.place - 1] if self.place else None
        self.following = next(iter(bench.to_review[self.place + 1 :]), None)

    @cached_property
    def items(self) -> list[ItemLine]:
        return [self._line(number) for number in self.numbers]

    @cached_property
    def base_at(self) -> float:
        return self._across(self.bench.binning.base.rate)

    @cached_property
    def ticks(self) -> list[tuple[str, float]]:
        return [(f"{100 * rate:g}%", self._across(rate)) for rate in self._tick_rates]

    @property
    def to_allow(self) -> int:
        """How many undecided ranges accepting would allow."""
        return sum(
            self._allowed_or_suggested[n]
            for n in self.numbers
            if self.bench.marks[n].allowed is None
        )

    @property
    def to_disallow(self) -> int:
        return self.feature.undecided - self.to_allow

    @property
    def takes_interventions(self) -> bool:
        return any(self._allowed_or_suggested[number] for number in self.numbers)

    @property
    def examples(self) -> list[int]:
        """The best rules that hinge on this feature: one for each range first, then the next."""
        bench, rule_set = self.bench, self.bench.rule_set
        others = (
            n
            for n, usable in enumerate(self._allowed_or_suggested)
            if not (usable or n in self.numbers)
        )
        barred = rule_set.with_any(list(others)) | bench.explainer.blocked
        wanted = [
            number for number in self.numbers if self._allowed_or_suggested[number]
        ] or self.numbers
        left = (rule_set.with_item[number] - barred for number in wanted)
        best = [list((own & rule_set.with_at_most(2) or own)[:EXAMPLES]) for own in left]
        in_turn = sorted((place, rule) for own in best for place, rule in enumerate(own))
        return sorted(rule for _, rule in in_turn[:EXAMPLES])

    @cached_property
    def offers(self) -> list[StarterOffer]:
        """The starter interventions that fit an allowed or suggested item of this feature.

        One that is taken drops out, and the others keep their keys.
        """
        wording = self.bench.words.wording[self.feature.name]
        items = [self.bench.binning.items[n] for n in self.numbers if self._allowed_or_suggested[n]]
        starters = starters_for(self.bench.layout)
        implied = ((each, each.implies(item, wording)) for each in starters for item in items)
        fitting = list({starter: text for starter, text in implied if text}.items())[:OFFERS]
        taken = set(map(category_key, self.feature.interventions))
        keyed = (
            StarterOffer(key, starter, starter.held_in(self.bench.knowledge), implies)
            for key, (starter, implies) in enumerate(fitting, start=1)
        )
        return [offer for offer in keyed if category_key(offer.held.name) not in taken]

    @property
    def unreviewed_offers(self) -> int:
        return sum(offer.held.model_written for offer in self.offers)

    @property
    def library(self) -> list[str]:
        """The names to choose from while typing."""
        library = with_starter_library(self.bench.knowledge, self.bench.layout).interventions
        return sorted(each.name for each in library)

    @cached_property
    def _allowed_or_suggested(self) -> list[bool]:
        bench = self.bench
        numbered = enumerate(bench.marks)
        return [
            is_allowed_or_suggested(n, mark, bench.knowledge, bench.binning) for n, mark in numbered
        ]

    @cached_property
    def _rates(self) -> dict[int, Estimate]:
        counts = self.bench.binning.counts
        return {n: wilson_interval(counts[n].rate, max(counts[n].matched, 1)) for n in self.numbers}

    @cached_property
    def _tick_rates(self) -> list[float]:
        top = max(self.bench.binning.base.rate, *(rate.high for rate in self._rates.values()))
        step = next(step for step in TICK_STEPS if top <= MOST_TICKS * step)
        return [round(step * tick, 3) for tick in range(math.ceil(top / step) + 1)]

    def _across(self, rate: float) -> float:
        return round(100 * rate / self._tick_rates[-1], 2)

    def _line(self, number: int) -> ItemLine:
        bench, mark, rate = self.bench, self.bench.marks[number], self._rates[number]
        return ItemLine(
            number=number,
            text=bench.words.item(mark.item),
            short=bench.words.value(mark.item),
            mark=mark,
            carried_from=bench.words.value(mark.carried_from) if mark.carried_from else "",
            suggestion=suggest(number, mark, bench.knowledge, bench.binning),
            counts=bench.binning.counts[number],
            rate=rate,
            at=Estimate(*map(self._across, (rate.value, rate.low, rate.high))),
            rules=len(bench.rule_set.with_item[number]),
        )
