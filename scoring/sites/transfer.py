"""At a target site: examine the sources, try the candidates, and choose by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

from asthma_portal.progress import Progress, within
from cohorts.tables.problems import listed
from scoring.auc import Estimate, auc_gain
from scoring.risk.boosted import Lesson
from scoring.risk.model import Attempt, Learner, blended
from scoring.settings import Method
from scoring.sites.bundle import Bundle
from scoring.sites.candidates import NAMES, Candidates
from scoring.sites.matching import SourceFacts, examine
from scoring.subgroups.listing import LEAST_EVENTS, estimable_auc, is_estimable


@dataclass(frozen=True)
class Candidate:
    """`gain` is over the recalibrated sources, on the validation rows."""

    method: Method
    validation_auc: Estimate | None
    gain: Estimate | None
    test_auc: Estimate | None


@dataclass(frozen=True)
class TransferFacts:
    """Only the candidates' `test_auc` depends on the test rows, and it chose nothing."""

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
    """`second_learners` are the ways to train a second model that go with the chosen first one."""

    attempts: dict[Method, Attempt]
    second_learners: dict[str, Learner]
    facts: TransferFacts

    @property
    def attempt(self) -> Attempt:
        return self.attempts[self.facts.chosen]


def borrow(
    lesson: Lesson, bundles: Sequence[Bundle], wanted: Method | None, progress: Progress
) -> Transfer:
    sources = tuple(examine(bundle, lesson) for bundle in bundles)
    usable = [pair for pair in zip(bundles, sources, strict=True) if not pair[1].set_aside]
    if not usable:
        why = "No source could be used, so the model learned from this site's rows alone."
        facts = TransferFacts(sources, (), Method.LOCAL, why)
        return Transfer({Method.LOCAL: lesson.learn(progress)}, local_learners(lesson), facts)

    enough = is_estimable(lesson.table.outcome[lesson.split.training])
    methods = list(Method) if enough else [Method.RECALIBRATED]
    first = _candidates(lesson, usable, second=False)
    attempts = {
        method: first.learner(method)(within(progress, at / 4, (at + 1) / 4), None)
        for at, method in enumerate(methods)
    }
    measured = tuple(_measured(method, attempts, lesson) for method in methods)
    chosen, why = choice(measured, wanted)
    second = _candidates(lesson, usable, second=True)
    learners = {NAMES[method]: second.learner(method) for method in _second_methods(chosen, wanted)}
    return Transfer(attempts, learners, TransferFacts(sources, measured, chosen, why))


def local_learners(lesson: Lesson) -> dict[str, Learner]:
    return {NAMES[Method.LOCAL]: lesson.learn}


def _candidates(
    lesson: Lesson, usable: Sequence[tuple[Bundle, SourceFacts]], *, second: bool
) -> Candidates:
    """For a second model, a source lends its own second model if it sent one (Figure 3)."""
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
    return Candidates(lesson, links, union, blended(shares))


def _measured(method: Method, attempts: dict[Method, Attempt], lesson: Lesson) -> Candidate:
    outcome, training, test = lesson.table.outcome, lesson.split.training, lesson.split.test
    risk, default = attempts[method].risk, attempts[Method.RECALIBRATED].risk
    gain = None
    if method is not Method.RECALIBRATED:
        patient = lesson.patient[training]
        gain = auc_gain(outcome[training], risk[training], default[training], patient)
    validation, tested = (estimable_auc(outcome[rows], risk[rows]) for rows in (training, test))
    return Candidate(method, validation, gain, tested)


def choice(candidates: Sequence[Candidate], wanted: Method | None) -> tuple[Method, str]:
    """A small site's cross-validation is noisy, so the sources stand unless clearly beaten."""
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
    """The first must grow trees, as the ratios are searched with it."""
    searching = Method.BOOSTING if chosen is Method.RECALIBRATED else chosen
    return list(dict.fromkeys([searching, *([chosen] if wanted else Method)]))
