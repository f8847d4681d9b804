"""A clinician's edits, each as a function from knowledge to knowledge."""

from collections.abc import Callable
from dataclasses import replace

from cohorts.features import Wording, category_key
from rules.items import Binning, Item, Scale
from rules.knowledge.carrying import marks_for
from rules.knowledge.knowledge import Intervention, Knowledge, Mark
from rules.knowledge.resolution import marks_of_feature
from rules.knowledge.spans import identity, overlap
from rules.knowledge.suggestions import suggest


def with_decision(
    knowledge: Knowledge, binning: Binning, number: int, allowed: bool | None
) -> Knowledge:
    """Allow, disallow or reopen one item."""

    def decide(own: int, mark: Mark) -> Mark:
        return replace(mark, allowed=allowed, carried_from=None) if own == number else mark

    return _with_each(knowledge, binning, binning.items[number].feature, decide)


def with_accepted(knowledge: Knowledge, binning: Binning, feature: str) -> Knowledge:
    """Give each undecided item of a feature its suggestion. One that has none is disallowed."""

    def accept(number: int, mark: Mark) -> Mark:
        if mark.allowed is not None:
            return mark
        allowed = is_allowed_or_suggested(number, mark, knowledge, binning)
        return replace(mark, allowed=allowed, carried_from=None)

    return _with_each(knowledge, binning, feature, accept)


def is_allowed_or_suggested(
    number: int, mark: Mark, knowledge: Knowledge, binning: Binning
) -> bool:
    """Whether an item is allowed, or will be once the suggestions are accepted."""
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
    """Attach an intervention to each item of a feature. Marks are unchanged.

    `implies` fills a blank implication, and gives None for an item that is to be passed over.
    Nothing changes unless one of the items that would take it is allowed or suggested.
    """
    known = knowledge.intervention(intervention.name) or intervention
    marks = marks_of_feature(knowledge, binning, feature)
    if not any(
        implies(mark.item) is not None and is_allowed_or_suggested(number, mark, knowledge, binning)
        for number, mark in zip(binning.items_of[feature], marks, strict=True)
    ):
        return knowledge

    def attach(number: int, mark: Mark) -> Mark:
        if (implication := implies(mark.item)) is None:
            return mark
        names = tuple(dict.fromkeys([*mark.interventions, known.name]))
        return replace(mark, interventions=names, implication=mark.implication or implication)

    return _with_each(knowledge, binning, feature, attach) | Knowledge(interventions=(known,))


def with_detached(knowledge: Knowledge, binning: Binning, feature: str, name: str) -> Knowledge:
    """Take an intervention off each item of a feature."""

    def detach(number: int, mark: Mark) -> Mark:
        kept = (own for own in mark.interventions if category_key(own) != category_key(name))
        return replace(mark, interventions=tuple(kept))

    return _with_each(knowledge, binning, feature, detach)


def with_details(
    knowledge: Knowledge, binning: Binning, number: int, names: tuple[str, ...], implication: str
) -> Knowledge:
    """Set one item's interventions and implication."""

    def describe(own: int, mark: Mark) -> Mark:
        described = replace(mark, interventions=names, implication=implication)
        return described if own == number else mark

    return _with_each(knowledge, binning, binning.items[number].feature, describe)


def with_wording(
    knowledge: Knowledge, feature: str, wording: Wording, cut_points: tuple[float, ...]
) -> Knowledge:
    """Set a feature's wording and cut points. Blank ones go back to the table's and the data's."""
    words, cuts = (
        knowledge.wording | {feature: wording},
        knowledge.cut_points | {feature: cut_points},
    )
    return replace(
        knowledge,
        wording={name: own for name, own in words.items() if own != Wording()},
        cut_points={name: own for name, own in cuts.items() if own},
    )


def with_imported(knowledge: Knowledge, imported: Knowledge, binning: Binning | None) -> Knowledge:
    """Take in what a file says. What it does not mention, or leaves blank, stays as it is."""
    for feature, marks in imported.marks_of.items():
        if feature not in knowledge.marks_of:
            knowledge = knowledge.with_marks(marks)
        elif binning and binning.items_of.get(feature):
            knowledge = _with_imported_marks(knowledge, binning, feature, marks)
        else:
            held = {identity(mark.item, None): mark for mark in knowledge.marks_of[feature]}
            pairs = ((held.get(identity(mark.item, None), mark), mark) for mark in marks)
            knowledge = knowledge.with_marks(_overlaid(old, new) for old, new in pairs)
    library = (
        _redescribed(knowledge.intervention(each.name) or each, each)
        for each in imported.interventions
    )
    wording = {
        name: _reworded(knowledge.wording.get(name, own), own)
        for name, own in imported.wording.items()
    }
    return knowledge | replace(imported, marks=(), interventions=tuple(library), wording=wording)


def _with_imported_marks(
    knowledge: Knowledge, binning: Binning, feature: str, marks: list[Mark]
) -> Knowledge:
    """Merge a file's marks on one feature.

    Marks on ranges that this analysis lacks are kept, and carry over to undecided ones only.
    """
    scale = binning.scales.get(feature)
    items = [binning.items[number] for number in binning.items_of[feature]]
    named = {identity(mark.item, scale) for mark in marks}
    here = {identity(item, scale) for item in items}
    foreign = [mark for mark in marks if identity(mark.item, scale) not in here]
    given = dict(zip(items, marks_for(items, marks, scale), strict=True))

    def take(number: int, mark: Mark) -> Mark:
        new = given[mark.item]
        is_carried = any(each.item == new.carried_from for each in foreign)
        is_taken = identity(mark.item, scale) in named or (mark.allowed is None and is_carried)
        return _overlaid(mark, new) if is_taken else mark

    merged = _with_each(knowledge, binning, feature, take)
    if not foreign:
        return merged
    return merged.with_marks([*foreign, *marks_of_feature(merged, binning, feature)])


def _overlaid(old: Mark, new: Mark) -> Mark:
    return Mark(
        old.item,
        new.allowed,
        new.interventions or old.interventions,
        new.implication or old.implication,
        old.carried_from if new.allowed == old.allowed else new.carried_from,
    )


def _redescribed(old: Intervention, new: Intervention) -> Intervention:
    own = new if new.description else replace(old, starter=new.starter or old.starter)
    return replace(own, only_if=new.only_if or old.only_if)


def _reworded(old: Wording, new: Wording) -> Wording:
    return Wording(
        new.label or old.label,
        new.unit or old.unit,
        new.phrasing or old.phrasing,
        old.values | new.values,
    )


def _with_each(
    knowledge: Knowledge, binning: Binning, feature: str, change: Callable[[int, Mark], Mark]
) -> Knowledge:
    """Change the mark of each item of a feature, and write them all down, even if blank.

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
