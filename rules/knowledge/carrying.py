"""What the marks on one feature say about its ranges once the cut points have moved."""

from collections.abc import Sequence
from dataclasses import replace

from rules.items import Item, Scale
from rules.knowledge.knowledge import Mark
from rules.knowledge.spans import Span, identity, span_of

Marked = list[tuple[Span, Mark]]


def marks_for(items: Sequence[Item], marks: Sequence[Mark], scale: Scale | None) -> list[Mark]:
    """A mark for each of a feature's items: its own, else one carried over, else a blank one."""
    exact = {mark.item: mark for mark in marks}
    if all(item in exact for item in items):
        return [exact[item] for item in items]
    # Of two spellings of one range, the more cautious mark comes last and stands.
    cautious_last = sorted(marks, key=lambda mark: (True, None, False).index(mark.allowed))
    alike = {identity(mark.item, scale): mark for mark in cautious_last}
    marked = [(span, mark) for mark in alike.values() if (span := span_of(mark.item, scale))]

    def mark_for(item: Item) -> Mark:
        if own := exact.get(item) or alike.get(identity(item, scale)):
            return replace(own, item=item)
        span = span_of(item, scale)
        return _carried(item, span, marked, scale) if span and scale else Mark(item)

    return [mark_for(item) for item in items]


def successors(item: Item, items: Sequence[Item], scale: Scale | None) -> list[Item]:
    """What stands for an item among its feature's items: itself, else its nearest on each side."""
    if item in items:
        return [item]
    if same := [each for each in items if identity(each, scale) == identity(item, scale)]:
        return same
    if scale is None or (span := span_of(item, scale)) is None:
        return []
    spans = {each: own for each in items if (own := span_of(each, scale)) and own.overlaps(span)}
    nearest = sorted(spans, key=lambda each: spans[each].distance(span, scale))
    wider = [each for each in nearest if spans[each].holds(span)]
    narrower = [each for each in nearest if span.holds(spans[each])]
    return list(dict.fromkeys(nearest[:1] + wider[:1] + narrower[:1]))


def _carried(item: Item, span: Span, marked: Marked, scale: Scale) -> Mark:
    """Work out an item's mark from the earlier items that overlap it.

    Interventions and implication come from the nearest earlier range; the decision may not.
    """
    touching = [(own, mark) for own, mark in marked if own.overlaps(span)]
    if not touching:
        return Mark(item)
    touching.sort(key=lambda pair: (pair[0].distance(span, scale), bool(pair[1].allowed)))
    nearest_span, nearest = touching[0]
    if nearest.allowed is None:
        return replace(nearest, item=item)
    if _stays_allowed(span, touching):
        source = next(mark for _, mark in touching if mark.allowed)
        return replace(source, item=item, carried_from=source.item)
    mostly_inside = 2 * span.shared_with(nearest_span).length(scale) >= span.length(scale)
    allowed = False if not nearest.allowed and mostly_inside else None
    return replace(nearest, item=item, allowed=allowed, carried_from=nearest.item)


def _stays_allowed(span: Span, touching: Marked) -> bool:
    """Whether allowed ranges hold every value of the span, and no disallowed range objects.

    A disallowed range objects to any overlap, except where a narrower range inside it was allowed:
    with "2 or more" disallowed and "5 or more" allowed, "6 or more" is allowed and "4 or more" not.
    """
    allowed = [own for own, mark in touching if mark.allowed]
    return span.covered_by(allowed) and all(
        span.shared_with(own).covered_by(filter(own.holds, allowed))
        for own, mark in touching
        if mark.allowed is False
    )
