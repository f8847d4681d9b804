"""What has slipped by more than chance and an ordinary year would explain, in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from scipy.special import ndtr

from asthma_portal.days import day_of
from asthma_portal.plurals import count_of
from scoring.monitoring.findings import ListFindings, MonitoringFindings
from scoring.monitoring.looks import OWN_OUTCOME, GroupFigures, Look
from scoring.stats.auc import Z_95
from scoring.stats.survival import count_p

FALSE_ALARMS_A_YEAR = 0.1
LOOKS_A_YEAR = 24
"""A year has 48 looks. They share patients and months, and are counted as half as many."""
ORDINARY_SPREAD = {1: 0.15, 3: 0.1, 6: 0.07, 12: 0.05, OWN_OUTCOME: 0.05}
"""By months, how far visits may differ from one year to the next with nothing amiss."""
UNKNOWN_SEASONS = 0.25
ORDINARY_AUC_SPREAD = 0.015

TOO_MANY = (
    "Check whether visits are now recorded or coded differently, or illness is unusually "
    "widespread. If neither, the risks are too low: run a new analysis on recent data."
)
TOO_FEW = (
    "Check first that the feed of visits is whole and up to date. If it is, the risks are too "
    "high: run a new analysis on recent data."
)
RANKS_WORSE = (
    "Check the last refreshes for drift or a broken column, then run a new analysis on recent data."
)
IN_A_SUBGROUP = "Until then, clinicians should not rely on the list alone for these patients."
LISTED = "These are the visits that the table lists: check that they are what the model predicts."


@dataclass(frozen=True)
class Slip:
    """`subgroup` is blank for the whole list."""

    subgroup: str
    measure: str
    p: float
    finding: str
    advice: str

    def __str__(self) -> str:
        return f"{self.finding} {self.advice}"


def slips_in(findings: MonitoringFindings) -> list[Slip]:
    """Judge each horizon's latest look. A subgroup's measure is told once, by its clearest look."""
    found = (
        slip
        for own, look in findings.latest_looks()
        for slip in _slips(own, look, findings.definition == "listed")
    )
    clearest = {(s.subgroup, s.measure): s for s in sorted(found, key=lambda slip: -slip.p)}
    return sorted(clearest.values(), key=lambda slip: (bool(slip.subgroup), slip.p))


def span_of(own: ListFindings, look: Look) -> str:
    when = "In the period" if look.months == OWN_OUTCOME else f"In the {months_of(look)}"
    return f"{when} after the list of {day_of(own.dated)}"


def months_of(look: Look) -> str:
    return "month" if look.months == 1 else count_of(look.months, "month")


def _slips(own: ListFindings, look: Look, is_listed: bool) -> Iterator[Slip]:
    """The whole list and its subgroups share the false alarms equally, as do the two measures.

    Enrolling the sickest lowers the others' visits and AUC, so a fall must show in everyone too.
    """
    level, whole = FALSE_ALARMS_A_YEAR / LOOKS_A_YEAR / 4, look.not_enrolled
    seasons = UNKNOWN_SEASONS if look.season_error is None else look.season_error
    spread = math.hypot(ORDINARY_SPREAD[look.months], seasons)
    caveat = [LISTED] if is_listed and look.months != OWN_OUTCOME else []
    for name, group in {"": whole, **look.subgroups}.items():
        limit = level / len(look.subgroups) if name else level
        span = f"{span_of(own, look)}{f', in the subgroup “{name}”' if name else ''},"
        after = [IN_A_SUBGROUP] if name else []
        p = _calibration_p(group, spread)
        if name:
            p = max(p, _against_the_rest(group, whole, ORDINARY_SPREAD[look.months]))
        elif group.observed < group.expected:
            p = max(p, _calibration_p(look.everyone, spread))
        if p < limit:
            finding = (
                f"{span} {group.observed:,} of those not enrolled had the outcome, where the "
                f"risks predicted about {group.expected:,.0f}."
            )
            advice = TOO_MANY if group.observed > group.expected else TOO_FEW
            yield Slip(name, "calibration", p, finding, " ".join([*caveat, advice, *after]))
        p = max(_auc_p(group), _auc_p(group, _fall(whole)) if name else _auc_p(look.everyone))
        if group.auc and p < limit:
            finding = (
                f"{span} the model ranked patients worse than its risks promise: an AUC of "
                f"{group.auc.value:.2f}, against {group.expected_auc:.2f}."
            )
            yield Slip(name, "AUC", p, finding, " ".join([*caveat, RANKS_WORSE, *after]))


def _calibration_p(group: GroupFigures, spread: float) -> float:
    return count_p(group.observed, group.expected, spread) if group.expected > 0 else 1


def _against_the_rest(group: GroupFigures, whole: GroupFigures, spread: float) -> float:
    """A subgroup that is only as far out as everyone else has not slipped by itself."""
    observed, expected = whole.observed - group.observed, whole.expected - group.expected
    if not observed or min(expected, group.expected) <= 0:
        return 1
    alike = group.expected * observed / expected
    if (group.observed > alike) != (group.observed > group.expected):
        return 1
    return count_p(group.observed, alike, math.hypot(spread, observed**-0.5))


def _fall(group: GroupFigures) -> float:
    return group.expected_auc - group.auc.value if group.auc and group.expected_auc else 0


def _auc_p(group: GroupFigures, shared: float = 0) -> float:
    """One-sided: the P of a fall beyond the one that is `shared` with the whole list."""
    if group.auc is None:
        return 1
    error = max(group.auc.high - group.auc.value, group.auc.value - group.auc.low) / Z_95
    return float(ndtr((shared - _fall(group)) / math.hypot(error, ORDINARY_AUC_SPREAD)))
