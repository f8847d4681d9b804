"""Training a second model for the target subgroups, and deciding whether to adopt it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtri

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.progress import Progress, within
from scoring.risk.dual_model import DualModel
from scoring.risk.model import Learner, ValidatedModel, blended
from scoring.risk.plain_model import TrainingData
from scoring.settings.analysis import Targeting
from scoring.settings.subgroup import Subgroup, wording_of
from scoring.stats.auc import Z_95, Estimate, auc_gain, placements
from scoring.subgroups.ratios import Ratios, most_trials, search_ratios
from scoring.subgroups.standings import LEAST_EVENTS, is_estimable, proposed, standings

FALSE_ADOPTIONS = 0.05
NONE_PROPOSED = (
    "No subgroup is clearly served worse than the others on the validation rows, so no second "
    "model was trained."
)
BARRED = "The second model would help, but was not adopted: {}. The first model scores everyone."
TOO_FEW = (
    f"No second model was trained: the target subgroups need at least {LEAST_EVENTS} training rows "
    "with the outcome, and as many without, for a gain to be estimable."
)


@dataclass(frozen=True)
class Change:
    """Some rows' AUC before and after a change to the model, such as adding a second."""

    rows: int
    events: int
    before: float | None = None
    after: float | None = None
    gain: Estimate | None = None


@dataclass(frozen=True)
class Changes:
    targets: Change
    rest: Change
    everyone: Change


@dataclass(frozen=True)
class Target:
    subgroup: Subgroup
    name: str
    rows: int


@dataclass(frozen=True)
class Trial:
    """One second model that was tried. `auc` is on the target subgroups' validation rows."""

    method: str
    ratios: Ratios
    auc: float


@dataclass(frozen=True)
class SecondModelFacts:
    """What came of trying a second model.

    Targets come smallest first. Only `test` depends on the test rows, and it chose nothing.
    """

    verdict: str
    targets: tuple[Target, ...] = ()
    adopted: bool = False
    trials: tuple[Trial, ...] = ()
    best: Trial | None = None
    validation: Changes | None = None
    test: Changes | None = None
    importance: dict[str, float] = field(default_factory=dict)


def add_second_model(
    training_data: TrainingData,
    first: ValidatedModel,
    learners: dict[str, Learner],
    targeting: Targeting,
    progress: Progress,
) -> tuple[ValidatedModel, SecondModelFacts]:
    """The dual model if validation favors it, else `first` as it was.

    Ratios are searched with the first of `learners`; the others are tried at the best ratios.
    """
    table, training = training_data.table, training_data.split.training
    targets = _targets(training_data, first, targeting)
    if not targets:
        return first, SecondModelFacts(NONE_PROPOSED)
    search = _Search(training_data, targets, len(learners) - 1, targeting, progress)
    if not is_estimable(table.outcome[search.target_rows]):
        return first, SecondModelFacts(TOO_FEW, targets)

    best, second = search.run(learners)
    dual = _joined(first, second, targets, search.targeted, training_data)
    validation, test = (
        _changes(training_data, rows, search.targeted, first.risk, dual.risk)
        for rows in (training, training_data.split.test)
    )
    adopted, words = verdict(validation, len(search.trials))
    if adopted and (
        bars := [bar for each in targets if (bar := _bar(each.subgroup, training_data))]
    ):
        adopted, words = False, BARRED.format(bars[0])
    facts = SecondModelFacts(
        words, targets, adopted, tuple(search.trials), best, validation, test, second.importance
    )
    return dual if adopted else first, facts


def _targets(
    training_data: TrainingData, first: ValidatedModel, targeting: Targeting
) -> tuple[Target, ...]:
    table, training = training_data.table, training_data.split.training
    chosen = {subgroup.as_spelled_in(table) for subgroup in targeting.subgroups}
    if targeting.proposed:
        weak = proposed(standings(table, training, first.risk))
        chosen.update([each for each in weak if not _bar(each, training_data)] or weak)
    sizes = sorted((int(each.members(table)[training].sum()), each) for each in chosen)
    wording = wording_of(table.layout)
    return tuple(Target(each, each.in_words(wording), rows) for rows, each in sizes)


def _bar(subgroup: Subgroup, training_data: TrainingData) -> str:
    """Why this subgroup may not decide which model scores a patient; blank if it may."""
    for name in (condition.column for condition in subgroup.conditions):
        if name in training_data.withheld:
            return f"“{name}” is protected, and would then move risks. An admin can let it in"
        if name in training_data.table.layout.columns.directions:
            return f"“{name}” could then move a risk against its declared direction"
    return ""


class _Search:
    """The trials of a second model.

    Copies keep their row's fold, so no row is validated by trees that saw a copy of it.
    """

    def __init__(
        self,
        training_data: TrainingData,
        targets: Sequence[Target],
        extra_trials: int,
        targeting: Targeting,
        progress: Progress,
    ) -> None:
        self.outcome, self.progress = training_data.table.outcome, progress
        self.by_outcome = targeting.by_outcome
        self.members = [target.subgroup.members(training_data.table) for target in targets]
        self.targeted: BoolArray = np.logical_or.reduce(self.members)
        self.target_rows = training_data.split.training[self.targeted[training_data.split.training]]
        self.budget = most_trials(by_outcome=self.by_outcome) + extra_trials
        self.trials: list[Trial] = []
        self.best: tuple[Trial, ValidatedModel]

    def run(self, learners: dict[str, Learner]) -> tuple[Trial, ValidatedModel]:
        (name, learner), *others = learners.items()
        ratios = search_ratios(
            lambda ratios: self._try(name, learner, ratios),
            len(self.members),
            by_outcome=self.by_outcome,
        )
        for other in others:
            self._try(*other, ratios)
        return self.best

    def _try(self, method: str, learner: Learner, ratios: Ratios) -> float:
        done = len(self.trials) / self.budget
        step = within(self.progress, done, done + 1 / self.budget, "Searching for a second model")
        attempt = learner(step, ratios.copies(self.members, self.outcome))
        trial = Trial(
            method, ratios, _auc(self.outcome[self.target_rows], attempt.risk[self.target_rows])
        )
        if not self.trials or trial.auc > self.best[0].auc:
            self.best = trial, attempt
        self.trials.append(trial)
        return trial.auc


def _joined(
    first: ValidatedModel,
    second: ValidatedModel,
    targets: Sequence[Target],
    targeted: BoolArray,
    training_data: TrainingData,
) -> ValidatedModel:
    """Join two models. Each one's importances count by its share of the outcomes."""
    training = training_data.split.training
    share = float(targeted[training[training_data.table.outcome[training]]].mean())
    subgroups = tuple(target.subgroup for target in targets)

    def regrow(names: Collection[str], rows: IntArray) -> DualModel:
        return DualModel(first.regrow(names, rows), second.regrow(names, rows), subgroups)

    return ValidatedModel(
        description=f"{first.description} A second model scores the target subgroups.",
        importance=blended([(first.importance, 1 - share), (second.importance, share)]),
        risk=np.where(targeted, second.risk, first.risk),
        finish=lambda: DualModel(first.finish(), second.finish(), subgroups),
        regrow=regrow,
    )


def _changes(
    training_data: TrainingData,
    rows: IntArray,
    targeted: BoolArray,
    before: FloatArray,
    after: FloatArray,
) -> Changes:
    groups = rows[targeted[rows]], rows[~targeted[rows]], rows
    return Changes(*(change_in(training_data, each, before, after) for each in groups))


def change_in(
    training_data: TrainingData, rows: IntArray, before: FloatArray, after: FloatArray
) -> Change:
    outcome, old, new = training_data.table.outcome[rows], before[rows], after[rows]
    counts = Change(len(rows), int(outcome.sum()))
    if not is_estimable(outcome):
        return counts
    gain = auc_gain(outcome, new, old, training_data.patient[rows])
    return replace(counts, before=_auc(outcome, old), after=_auc(outcome, new), gain=gain)


def verdict(validation: Changes, trials: int) -> tuple[bool, str]:
    """Decide whether to adopt the second model, and say why. More trials raise the bar."""
    gain, overall = validation.targets.gain, validation.everyone.gain
    assert gain is not None
    assert overall is not None
    chance = (gain.high - gain.value) / Z_95 * ndtri(1 - FALSE_ADOPTIONS / trials)
    change = (
        f"on the validation rows, the target subgroups' AUC went from "
        f"{validation.targets.before:.3f} to {validation.targets.after:.3f}"
    )
    kept = "The first model scores everyone."
    if gain.value <= chance:
        luck = ", which chance could give" if gain.value > 0 else ""
        return False, f"The second model did not help: {change}{luck}. {kept}"
    if overall.value < 0:
        return False, f"The second model was not adopted: {change}, but everyone's fell. {kept}"
    return True, f"The second model was adopted: {change}. Other patients' risks are unchanged."


def _auc(outcome: BoolArray, risk: FloatArray) -> float:
    return float(placements(outcome, risk)[0].mean())
