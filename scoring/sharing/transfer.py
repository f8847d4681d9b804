"""At a target site: examine the sources, try the candidates, and choose by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

from asthma_portal.progress import Progress, within
from cohorts.tables.cells.problems import listed
from scoring.risk.model import Learner, ValidatedModel, blended
from scoring.risk.plain_model import TrainingData
from scoring.settings.analysis import Method
from scoring.sharing.bundle import Bundle
from scoring.sharing.candidates import NAMES, Candidates
from scoring.sharing.feature_matching import SourceFacts, examine
from scoring.stats.auc import Estimate, auc_gain
from scoring.subgroups.standings import LEAST_EVENTS, estimable_auc, is_estimable


@dataclass(frozen=True)
class Candidate:
    """One method's AUCs. `gain` is over the recalibrated sources, on the validation rows."""

    method: Method
    validation_auc: Estimate | None
    gain: Estimate | None
    test_auc: Estimate | None


@dataclass(frozen=True)
class TransferFacts:
    """How the sources were used.

    Only the candidates' `test_auc` depends on the test rows, and it chose nothing.
    """

    sources: tuple[SourceFacts, ...]
    candidates: tuple[Candidate, ...]
    chosen: Method
    why: str

    @property
    def notices(self) -> list[str]:
        notices = []
        for source in self.sources:
            if source.set_aside:
                notices.append(f"The source {source.site} was set aside: {source.set_aside}.")
            elif skipped := source.skipped:
                notices.append(
                    f"Skipped {len(skipped)} of {source.site}'s {len(source.matches)} features, "
                    f"with {sum(match.importance for match in skipped):.0%} of its importance: "
                    f"{listed(match.name for match in skipped)}."
                )
        return [*notices, self.why]


@dataclass(frozen=True, eq=False)
class Transfer:
    """The models tried with the sources, and the learners for a second model that go with them."""

    attempts: dict[Method, ValidatedModel]
    second_learners: dict[str, Learner]
    facts: TransferFacts

    @property
    def attempt(self) -> ValidatedModel:
        return self.attempts[self.facts.chosen]


def borrow(
    training_data: TrainingData,
    bundles: Sequence[Bundle],
    wanted: Method | None,
    progress: Progress,
) -> Transfer:
    sources = tuple(examine(bundle, training_data) for bundle in bundles)
    usable = [pair for pair in zip(bundles, sources, strict=True) if not pair[1].set_aside]
    if not usable:
        why = "No source could be used, so the model learned from this site's rows alone."
        facts = TransferFacts(sources, (), Method.LOCAL, why)
        return Transfer(
            {Method.LOCAL: training_data.learn(progress)}, local_learners(training_data), facts
        )

    enough = is_estimable(training_data.table.outcome[training_data.split.training])
    methods = list(Method) if enough else [Method.RECALIBRATED]
    first = _candidates(training_data, usable, second=False)
    attempts = {
        method: first.learner(method)(within(progress, at / 4, (at + 1) / 4), None)
        for at, method in enumerate(methods)
    }
    measured = tuple(_measured(method, attempts, training_data) for method in methods)
    chosen, why = choice(measured, wanted)
    second = _candidates(training_data, usable, second=True)
    learners = {NAMES[method]: second.learner(method) for method in _second_methods(chosen, wanted)}
    return Transfer(attempts, learners, TransferFacts(sources, measured, chosen, why))


def local_learners(training_data: TrainingData) -> dict[str, Learner]:
    return {NAMES[Method.LOCAL]: training_data.learn}


def _candidates(
    training_data: TrainingData, usable: Sequence[tuple[Bundle, SourceFacts]], *, second: bool
) -> Candidates:
    """Link the usable sources. For a second model, each lends its own if it sent one (Figure 3)."""
    links = tuple(source.link(bundle.models[-1 if second else 0]) for bundle, source in usable)
    union = {
        link.local_names[name]
        for (bundle, _), link in zip(usable, links, strict=True)
        for name in bundle.top_features
        if name in link.local_names
    }
    shares = [
        ({match.local: match.importance for match in source.matches if match.local}, 1.0)
        for _, source in usable
    ]
    return Candidates(training_data, links, union, blended(shares))


def _measured(
    method: Method, attempts: dict[Method, ValidatedModel], training_data: TrainingData
) -> Candidate:
    outcome, training, test = (
        training_data.table.outcome,
        training_data.split.training,
        training_data.split.test,
    )
    risk, default = attempts[method].risk, attempts[Method.RECALIBRATED].risk
    gain = None
    if method is not Method.RECALIBRATED:
        patient = training_data.patient[training]
        gain = auc_gain(outcome[training], risk[training], default[training], patient)
    validation, tested = (estimable_auc(outcome[rows], risk[rows]) for rows in (training, test))
    return Candidate(method, validation, gain, tested)


def choice(candidates: Sequence[Candidate], wanted: Method | None) -> tuple[Method, str]:
    """Pick a method, and say why. The sources stand unless cross-validation clearly beats them."""
    *others, sources = candidates
    if not others:
        return sources.method, (
            f"The model is the sources' alone, recalibrated: it takes {LEAST_EVENTS} training rows "
            "with the outcome to try anything else."
        )
    if wanted:
        return wanted, f"“{NAMES[wanted]}” was asked for, whatever cross-validation shows."
    better = {each.method: each.gain.value for each in others if each.gain and each.gain.low > 0}
    if not better:
        return sources.method, (
            "The model is the sources', recalibrated: no other candidate clearly beat it in "
            "cross-validation."
        )
    best = max(better, key=better.__getitem__)
    return best, (
        f"“{NAMES[best]}” was chosen: in cross-validation it clearly beat the recalibrated "
        f"sources, by {better[best]:.3f} AUC."
    )


def _second_methods(chosen: Method, wanted: Method | None) -> list[Method]:
    """List the methods for a second model. The first grows trees, as it searches the ratios."""
    searching = Method.BOOSTING if chosen is Method.RECALIBRATED else chosen
    return list(dict.fromkeys([searching, *([chosen] if wanted else Method)]))
