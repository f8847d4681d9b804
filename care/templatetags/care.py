"""Wording and small figures for the care pages."""

from collections.abc import Sequence
from typing import NamedTuple

from django import template
from django.template.loader import render_to_string

from care.models import Activity
from care.patients.chart_note import chart_note
from care.patients.risk_words import one_in
from care.workflow import CONTROL_TESTS, Status
from rules.sentences import capitalized

register = template.Library()
register.simple_tag(chart_note)
register.filter(one_in)
register.filter(capitalized)

TONES = {Status.CONTACTING: "info", Status.ENROLLED: "good", Status.DEFERRED: "warn"}
SCORES_SHOWN = 6
DOTS_ACROSS, DOT_PITCH = 20, 10
TREND_WIDTH, TREND_FLOOR, TREND_HEIGHT = 220, 50, 32


class Point(NamedTuple):
    x: int
    y: int
    of: object


@register.simple_block_tag
def dialog(content: str, name: str, title: str, **options: object) -> str:
    """A form in a dialog: the block's fields, a note, and the buttons."""
    context = {"fields": content, "name": name, "title": title, **options}
    return render_to_string("care/_dialog.html", context)


@register.filter
def tone(status: Status) -> str:
    return f"tag-{TONES[status]}" if status in TONES else ""


@register.filter
def signed(number: float) -> str:
    return f"{round(number, 1) + 0.0:,.1f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def dollars(amount: float, digits: int = 15) -> str:
    """Whole dollars, to so many significant digits."""
    whole = round(float(f"{amount:.{digits}g}"))
    return ("\N{MINUS SIGN}" if whole < 0 else "") + f"${abs(whole):,}"


@register.filter
def described_in(name: str, descriptions: dict[str, str]) -> str:
    return descriptions.get(name, "") if descriptions else ""


@register.filter
def any_in(texts: set[str], others: set[str]) -> bool:
    return not texts.isdisjoint(others)


@register.filter
def dots(chance: float) -> str:
    """So many of a hundred people, column by column, as an SVG path of lines with no length."""
    places = (divmod(n, 100 // DOTS_ACROSS) for n in range(round(100 * chance)))
    return "".join(f"M{DOT_PITCH * across} {DOT_PITCH * down}h0" for across, down in places)


@register.filter
def trend(history: list[dict[str, float]]) -> list[Point]:
    """Risks evenly spaced, on a scale from zero. Small risks are not blown up to fill it."""
    top = max(0.1, *(each["risk"] for each in history))
    return _points([(each["risk"] / top, each) for each in history])


@register.filter
def best_total(test: str) -> int:
    return CONTROL_TESTS[test][-1]


@register.filter
def score_trend(scores: list[Activity]) -> list[Point]:
    """The last few totals of the test that was taken last, on its own scale."""
    test = scores[-1].reason
    same = [each for each in scores if each.reason == test][-SCORES_SHOWN:]
    return _points([((each.score or 0) / best_total(test), each) for each in same])


def _points(heights: Sequence[tuple[float, object]]) -> list[Point]:
    return [
        Point(
            round(TREND_WIDTH * (n + 0.5) / len(heights)),
            round(TREND_FLOOR - TREND_HEIGHT * height),
            of,
        )
        for n, (height, of) in enumerate(heights)
    ]
