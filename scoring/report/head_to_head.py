"""A new model beside the live one, in words and tables."""

from scipy.special import ndtri

from asthma_portal.plurals import count_of
from scoring.monitoring.head_to_head import HeadToHead, Standard
from scoring.report.blocks import Block, Figure, Notices, Paragraph, Table
from scoring.report.numbers import auc_with_range, gain_with_range, share_of
from scoring.stats.auc import Z_95, Estimate
from scoring.subgroups.standings import LEAST_EVENTS

NO_ROWS = (
    "The two cannot be compared. {0} has learned from the rows that {1} was tested on, or they "
    "lack columns that it needs. A cohort with newer outcomes would settle it."
)
TOO_FEW = (
    "The two cannot be compared yet. Neither has seen {rows}, of which {events:,} had the outcome, "
    f"and it takes {LEAST_EVENTS} with the outcome and {LEAST_EVENTS} without."
)


def comparison(found: HeadToHead, live: str, new: str) -> list[Block]:
    """`live` and `new` name the two analyses."""
    rows = count_of(found.rows, "row")
    if not (found.live and found.new):
        too_few = TOO_FEW.format(rows=rows, events=found.events)
        return [Notices([too_few if found.rows else NO_ROWS.format(live, new)])]
    (_, overall), *subgroups = found.gains
    worse = [
        f"{new} ranks {f'the subgroup “{name}”' if name else 'patients'} worse than {live}."
        for name, gain in found.gains
        if _is_worse(gain, len(subgroups) if name else 1)
    ]
    verdict = f"The difference between {new} and {live} in ranking patients is within chance."
    if overall.low > 0:
        verdict = f"{new} ranks patients better than {live}."
    header = ["Model", "AUC", "Outcomes predicted", "Outcomes in its top tenth"]
    gains = [("Everyone", overall), *subgroups]
    return [
        *([] if overall.high < 0 else [Paragraph(verdict)]),
        Notices(worse),
        Figure(
            "On rows that neither has seen",
            f"{rows}, of which {found.events:,} had the outcome. Small type gives 95% intervals.",
            Table(header, [[live, *_cells(found.live)], [new, *_cells(found.new)]]),
        ),
        Figure(
            "The change in AUC",
            f"Above 0 favors {new}. One interval in twenty misses by chance.",
            Table(["Group", "Change"], [[name, gain_with_range(gain)] for name, gain in gains]),
        ),
    ]


def _is_worse(gain: Estimate, tests: int) -> bool:
    """The subgroups share one 5% chance of a false difference (Bonferroni)."""
    error = (gain.high - gain.value) / Z_95
    return bool(gain.value < error * ndtri(0.025 / tests))


def _cells(model: Standard) -> list[str]:
    return [auc_with_range(model.auc), f"{model.expected:,.0f}", share_of(model.caught)]
