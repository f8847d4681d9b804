"""Three kinds of chart, as SVG that takes all its styling from `scoring/report.css`.

Series differ in dash or shape as well as in color. `label` says what a chart shows to those who
cannot see it; a table of its numbers should stand beside it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from markupsafe import Markup

from scoring.report.html import fill
from scoring.stats.auc import Estimate

WIDTH = 460
PLOT_HEIGHT = 220
ROW_HEIGHT = 24
LETTER_WIDTH = 7
LONGEST_LABEL = 28
MOST_STEPS = 6

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: tuple[float, ...]
    percent: bool = False

    @classmethod
    def spanning(
        cls, title: str, high: float, *, low: float = 0, percent: bool = False, whole: bool = False
    ) -> Self:
        """Make an axis whose round ticks reach from `low` to `high`, or a little past them."""
        span = max(high - low, MOST_STEPS if whole else 0.01)
        power = 10.0 ** math.floor(math.log10(span / MOST_STEPS))
        step = next(power * each for each in (1, 2, 5, 10) if power * each * MOST_STEPS >= span)
        first = math.floor(round(low / step, 6))
        last = max(first + 1, math.ceil(round(high / step, 6)))
        return cls(title, tuple(round(step * n, 6) for n in range(first, last + 1)), percent)

    def spell(self, tick: float) -> str:
        return f"{100 * tick:g}%" if self.percent else f"{tick:,.10g}"

    def scale(self, start: float, stop: float) -> Callable[[float], float]:
        """From a value to its place, where the axis is drawn from `start` to `stop`."""
        low, high = self.ticks[0], self.ticks[-1]
        return lambda value: round(start + (stop - start) * (value - low) / (high - low), 1)


@dataclass(frozen=True)
class Series:
    """A line; or dots with whiskers, if each point's y has one of `intervals`."""

    name: str
    points: Sequence[Point]
    intervals: Sequence[Estimate] = ()


@dataclass(frozen=True)
class ChartRow:
    """A row of a forest plot. `others` are up to two more values to mark beside the estimate."""

    label: str
    estimate: Estimate | None
    others: Sequence[float] = ()


def lines(
    series: Sequence[Series],
    x: Axis,
    y: Axis,
    *,
    label: str,
    diagonal: str = "",
    marked: tuple[str, Point] | None = None,
) -> Markup:
    """Draw up to three series. `diagonal` names the line y = x, and `marked` names one point."""
    left = 30 + round(LETTER_WIDTH * max(len(y.spell(tick)) for tick in y.ticks))
    return fill(
        "lines.svg",
        **_frame(x, left, PLOT_HEIGHT, label),
        series=series,
        y=y,
        up=y.scale(PLOT_HEIGHT, 10),
        diagonal=diagonal,
        marked=marked,
    )


def bars(rows: Sequence[tuple[str, float]], x: Axis, *, label: str) -> Markup:
    frame = _rows_frame([name for name, _ in rows], ROW_HEIGHT, x, label)
    return fill("bars.svg", **frame, values=[value for _, value in rows])


def intervals(
    rows: Sequence[ChartRow],
    x: Axis,
    *,
    label: str,
    names: Sequence[str] = (),
    reference: tuple[str, float] | None = None,
) -> Markup:
    """A forest plot. `names` are of the estimate and then of the others, for the legend."""
    height = ROW_HEIGHT + 6 * max((len(row.others) for row in rows), default=0)
    frame = _rows_frame([row.label for row in rows], height, x, label)
    return fill("intervals.svg", **frame, rows=rows, names=names, reference=reference)


def _rows_frame(labels: Sequence[str], height: int, x: Axis, label: str) -> dict[str, object]:
    short = [
        text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1]}…" for text in labels
    ]
    left = 14 + round(LETTER_WIDTH * max(map(len, short), default=0))
    middles = [4 + height * place + height // 2 for place in range(len(short))]
    frame = _frame(x, left, 8 + height * len(short), label)
    return frame | {"labels": short, "middles": middles}


def _frame(x: Axis, left: int, bottom: int, label: str) -> dict[str, object]:
    right = WIDTH - 22
    box = {"width": WIDTH, "left": left, "right": right, "bottom": bottom}
    return {**box, "x": x, "across": x.scale(left, right), "label": label}
