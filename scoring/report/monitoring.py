"""Monitoring in words, tables and charts, for its own page and for the model card."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from asthma_portal.days import day_of
from scoring.monitoring.findings import EVERYONE, ListFindings, MonitoringFindings, Reach
from scoring.monitoring.looks import OWN_OUTCOME, GroupFigures, Look
from scoring.monitoring.slips import months_of, slips_in, span_of
from scoring.report import charts
from scoring.report.blocks import Block, Figure, Notices, Paragraph, Section, Table
from scoring.report.numbers import NOTHING, counted, percent, percent_range
from scoring.stats.auc import Estimate
from scoring.stats.shares import Share

LISTS_SHOWN = 24
LEAST_TO_CHART = 5
MEASURES = (
    "Patients",
    "Had the outcome",
    "Predicted",
    "Observed ÷ predicted\n1 is right",
    "AUC\n0.5 is chance",
    "Flagged who had it",
)
SHARES = ("Flagged", "Reached\nof the flagged", "Enrolled\nof the flagged")
SOURCES = {
    "principal": "The outcome is an ED visit or a stay with the condition as its principal "
    "diagnosis, as in the model's training. Records run to {until}.",
    "any": "The outcome is an ED visit or a stay with any diagnosis of the condition, as in the "
    "model's training. Records run to {until}.",
    "listed": "Lists are followed through the table's last hospital visit, up to {until}. Observed "
    "and predicted can agree only if that column lists just the visits that the model predicts. It "
    "shows one visit between two refreshes at most, and the seasons are not allowed for.",
    "": "The data has no dates of visits, so a list can be checked only when a later table brings "
    "its period's outcomes, once they are all due. To follow lists from their first month, "
    "refresh from records, or name a column with the last hospital visit.",
}
NOTHING_YET = (
    "No list has been followed long enough yet. The first figures come with data that runs a "
    "month past a list's date, if the model predicts these visits over 12 months."
)
NO_SLIP = (
    "Nothing has slipped by more than chance and an ordinary year would explain. Years differ, and "
    "many figures are checked, so an interval may miss 1 with no alarm. Where one is wide, there "
    "is too little evidence yet to rule a slip out."
)
ENROLLED_APART = (
    "A program that works makes its model look wrong, so a patient counts here only until the day "
    "they enroll. “Known” patients had the outcome or were followed to the end. Ranges are 95% "
    "intervals."
)


def source_of(findings: MonitoringFindings) -> str:
    return SOURCES[findings.definition].format(until=findings.until and day_of(findings.until))


def summary(findings: MonitoringFindings) -> list[Block]:
    """What the outcomes are, whether anything has slipped, and each horizon's latest look."""
    blocks: list[Block] = [Paragraph(source_of(findings))]
    if not (latest := findings.latest_looks()):
        return [*blocks, Paragraph(NOTHING_YET)] if findings.definition else blocks
    slips = [str(each) for each in slips_in(findings)]
    rows = [
        [f"{horizon_of(look)}\nList of {day_of(own.dated)}", *_measures(look.not_enrolled)]
        for own, look in latest
    ]
    table = Table(["Followed for", *MEASURES], rows)
    verdict = Notices(slips) if slips else Paragraph(NO_SLIP)
    return [verdict, *blocks, Figure("The newest list at each length", ENROLLED_APART, table)]


def for_card(findings: MonitoringFindings) -> list[Block]:
    """The summary, and the longest look by group."""
    return [*summary(findings), *(by_group(*each) for each in findings.latest_looks()[-1:])]


def sections(
    findings: MonitoringFindings, chosen: ListFindings, months: int, group: str
) -> list[Section]:
    """One group over time, and one list by group. `group` is a subgroup, or EVERYONE."""
    look = chosen.looks.get(months)
    of_the_list = [by_group(chosen, look)] if look else []
    over_time = [*_over_time(findings, months, group), _reach_over_time(findings, group)]
    return [
        Section("over-time", "Over time", over_time),
        Section("by-group", f"The list of {day_of(chosen.dated)}", [*of_the_list, _reach(chosen)]),
    ]


def by_group(own: ListFindings, look: Look) -> Figure:
    whole = {"Everyone": look.everyone, "Not enrolled": look.not_enrolled}
    whole["Since enrolling"] = look.enrolled
    parts = {"The whole list": whole, "By rank, not enrolled": look.bands}
    parts["By subgroup, not enrolled"] = look.subgroups
    rows = [
        row
        for heading, groups in parts.items()
        if groups
        for row in ([heading], *([name, *_measures(each)] for name, each in groups.items()))
    ]
    sentence = (
        f"{span_of(own, look)}. Percentages allow for those who left or enrolled before the end. "
        "The enrolled differ from the others, so their row does not measure the program's effect. "
        "Among so many intervals, one in twenty misses by chance."
    )
    return Figure("Outcomes by group", sentence, Table(["Group", *MEASURES], rows))


def horizon_of(look: Look) -> str:
    if look.months == OWN_OUTCOME:
        return "The table's own outcome"
    return "1 month" if look.months == 1 else months_of(look)


def _over_time(findings: MonitoringFindings, months: int, group: str) -> Iterator[Figure]:
    looks = [(own, own.looks[months]) for own in findings.lists if months in own.looks]
    rows = [
        (own, figures)
        for own, look in looks[-LISTS_SHOWN:]
        if (figures := ({EVERYONE: look.not_enrolled} | look.subgroups).get(group))
    ]
    if not rows:
        return
    title = f"{group}, not enrolled: {horizon_of(looks[0][1]).lower()}"
    ratios = [
        charts.ChartRow(day_of(own.dated), each.ratio if each.expected >= LEAST_TO_CHART else None)
        for own, each in rows
    ]
    aucs = [charts.ChartRow(day_of(own.dated), each.auc) for own, each in rows]
    yield Figure(
        title,
        "Lists share most of their patients, so they are not separate evidence.",
        Table(["List of", *MEASURES], [[_named(own), *_measures(each)] for own, each in rows]),
        _forest(ratios, "Observed ÷ predicted", ("As predicted", 1), 2)
        + _forest(aucs, "AUC", ("Chance", 0.5), 1),
    )


def _forest(
    rows: Sequence[charts.ChartRow], title: str, reference: tuple[str, float], high: float
) -> Markup:
    ends = [end for row in rows if row.estimate for end in (row.estimate.low, row.estimate.high)]
    axis = charts.Axis.spanning(title, max([high, *ends]), low=min([0.5, *ends]))
    return charts.intervals(rows, axis, label=f"{title}, list by list", reference=reference)


def _reach(own: ListFindings) -> Figure:
    rows = [[name, *_shares(each)] for name, each in own.reach.items()]
    sentence = "Whether each group gets its share of places, as of the last refresh."
    return Figure("Flagged, reached and enrolled", sentence, Table(["Group", *SHARES], rows))


def _reach_over_time(findings: MonitoringFindings, group: str) -> Figure:
    lists = [own for own in findings.lists if group in own.reach][-LISTS_SHOWN:]
    table = Table(
        ["List of", *SHARES], [[_named(own), *_shares(own.reach[group])] for own in lists]
    )
    sentence = "The patients of a newer list have had less time to be reached."
    return Figure(f"{group}: flagged, reached and enrolled", sentence, table)


def _named(own: ListFindings) -> str:
    return f"{day_of(own.dated)}\nRelease {own.release}"


def _measures(group: GroupFigures) -> list[str]:
    rate = f"\n{percent(group.rate.value)} ({percent_range(group.rate)})" if group.rate else ""
    flagged = group.flagged_rate
    return [
        f"{group.patients:,}\n{group.known:,} known",
        f"{group.observed:,}{rate}",
        f"{group.expected:,.1f}",
        _with_range(group.ratio),
        _with_range(group.auc),
        f"{percent(flagged.value)}\n{percent_range(flagged)}" if flagged else NOTHING,
    ]


def _with_range(each: Estimate | None) -> str:
    return f"{each.value:.2f}\n{each.low:.2f} to {each.high:.2f}" if each else NOTHING


def _shares(reach: Reach) -> list[str]:
    def cell(share: Share) -> str:
        said = f"{percent(share.rate)}\n{counted(share)} ({percent_range(share.interval)})"
        return said if share.of else NOTHING

    return [cell(each) for each in (reach.flagged, reach.reached, reach.enrolled)]
