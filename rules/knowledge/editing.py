"""A clinician's edits, each as a function from knowledge to knowledge."""

from collections.abc import Callable
from dataclasses import replace

from cohorts.features import Wording, category_key
from rules.items import Binning, Item, Scale
from rules.knowledge.resolution import marks_of_feature
from rules.knowledge.spans import overlap
from rules.knowledge.suggestions import suggest
from rules.knowledge.value import Intervention, Knowledge, Mark


def with_decision(
    knowledge: Knowledge, binning: Binning, number: int, allowed: bool | None
) -> Knowledge:
    def decide(own: int, mark: Mark) -> Mark:
        return replace(mark, allowed=allowed, carried_from=None) if own == number else mark

    return _with_each(knowledge, binning, binning.items[number].feature, decide)


def with_accepted(knowledge: Knowledge, binning: Binning, feature: str) -> Knowledge:
    """Each undecided range takes its suggestion. One that has none is disallowed."""

    def accept(number: int, mark: Mark) -> Mark:
        if mark.allowed is not None:
            return mark
        allowed = is_in_prospect(number, mark, knowledge, binning)
        return replace(mark, allowed=allowed, carried_from=None)

    return _with_each(knowledge, binning, feature, accept)


def is_in_prospect(number: int, mark: Mark, knowledge: Knowledge, binning: Binning) -> bool:
    """Whether a range is allowed, or will be once the suggestions are accepted."""
    if mark.allowed is None:
        return bool(suggest(number, mark, knowledge, binning).allowed)
    return mark.allowed


def with_attached(
    knowledge: Knowledge,
    binning: Binning,
    feature: str,
    intervention: Intervention,
    implies: Callable[[Item], str | None] = lambda item: "",
) -> Knowledge:
    """On every range in prospect, without deciding any.

    `implies` fills a blank implication, and gives None for a range that is to be passed over.
    """
    known = knowledge.intervention(intervention.name) or intervention

    def attach(number: int, mark: Mark) -> Mark:
        implication = implies(mark.item)
        if implication is None or not is_in_prospect(number, mark, knowledge, binning):
            return mark
        names = tuple(dict.fromkeys([*mark.interventions, known.name]))
        return replace(mark, interventions=names, implication=mark.implication or implication)

    changed = _with_each(knowledge, binning, feature, attach)
    return changed if changed is knowledge else changed | Knowledge(interventions=(known,))


def with_detached(knowledge: Knowledge, binning: Binning, feature: str, name: str) -> Knowledge:
    def detach(number: int, mark: Mark) -> Mark:
        kept = (own for own in mark.interventions if category_key(own) != category_key(name))
        return replace(mark, interventions=tuple(kept))

    return _with_each(knowledge, binning, feature, detach)


def with_details(
    knowledge: Knowledge, binning: Binning, number: int, names: tuple[str, ...], implication: str
) -> Knowledge:
    """One range's interventions, and what it implies."""

    def describe(own: int, mark: Mark) -> Mark:
        described = replace(mark, interventions=names, implication=implication)
        return described if own == number else mark

    return _with_each(knowledge, binning, binning.items[number].feature, describe)


def with_wording(
    knowledge: Knowledge, feature: str, wording: Wording, cut_points: tuple[float, ...]
) -> Knowledge:
    """Blank wording goes back to the table's, and no cut points to those that the data gives."""
    words, cuts = (
        knowledge.wording | {feature: wording},
        knowledge.cut_points | {feature: cut_points},
    )
    return replace(
        knowledge,
        wording={name: own for name, own in words.items() if own != Wording()},
        cut_points={name: own for name, own in cuts.items() if own},
    )


def with_imported(knowledge: Knowledge, imported: Knowledge) -> Knowledge:
    """A feature that the import marks loses its own marks, so that none can outvote the import."""
    kept = (mark for mark in knowledge.marks if mark.item.feature not in imported.marks_of)
    bare = (each for each in imported.interventions if each == Intervention(each.name))
    named_only = Knowledge(interventions=tuple(bare))
    return named_only | replace(knowledge, marks=tuple(kept)) | (imported - named_only)


def _with_each(
    knowledge: Knowledge, binning: Binning, feature: str, change: Callable[[int, Mark], Mark]
) -> Knowledge:
    """Every range of the feature is written down, even if blank.

    Otherwise a mark on "2 or more" would be carried over to "5 or more" in the same analysis.
    """
    before = marks_of_feature(knowledge, binning, feature)
    after = [change(*each) for each in zip(binning.items_of[feature], before, strict=True)]
    changed = [new for old, new in zip(before, after, strict=True) if old != new]
    if not changed:
        return knowledge
    scale, earlier = binning.scales.get(feature), knowledge.marks_of.get(feature, ())
    outdated = (mark for mark in earlier if _is_outdated(mark, changed, after, scale))
    return (knowledge - Knowledge(tuple(outdated))).with_marks(after)


def _is_outdated(old: Mark, changed: list[Mark], current: list[Mark], scale: Scale | None) -> bool:
    """Whether an earlier range would bring back what was just changed, if its cuts came back.

    One that was disallowed is always kept. So is one that an open question refers to, unless it
    would allow what is no longer allowed.
    """
    touching = [mark for mark in changed if overlap(old.item, mark.item, scale)]
    if old.allowed is False or not touching:
        return False
    asked_about = {mark.carried_from for mark in current if mark.allowed is None}
    return old.item not in asked_about or any(mark.allowed is False for mark in touching)
