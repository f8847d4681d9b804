"""The subgroups that a model serves worse than the rest, in words."""

from scoring.evaluation.subgroup_audit import Audit, AuditedSubgroup, Measures
from scoring.stats.auc import Estimate

NOTABLE_AUC_GAP = 0.05
NOTABLE_RATIO = 1.25


def weaknesses(audit: Audit) -> list[str]:
    """A sentence or a few on each such subgroup. A gap that chance could give is called so."""
    checks = (_sorting, _finding, _calibration)
    found = {
        each.name: " ".join(filter(None, (check(each, audit.everyone) for check in checks)))
        for each in audit.subgroups
    }
    return [f"{name}. {words}" for name, words in found.items() if words]


def _sorting(subgroup: AuditedSubgroup, everyone: Measures) -> str:
    own, overall, before = subgroup.test.auc, everyone.auc, subgroup.validation
    if own and overall and overall.value - own.value >= NOTABLE_AUC_GAP:
        gap = f"an AUC of {own.value:.2f}, against {overall.value:.2f} for everyone"
        if before.weak or own.high < overall.value:
            return f"The model sorts these patients clearly worse: {gap}."
        return (
            f"The model may sort these patients worse: {gap}. With {subgroup.test.events:,} "
            "outcomes, chance could give that."
        )
    if before.weak and before.auc:
        return (
            "On the validation rows, the model sorts these patients clearly worse than their "
            f"peers, with an AUC of {before.auc.value:.2f}."
        )
    return ""


def _finding(subgroup: AuditedSubgroup, everyone: Measures) -> str:
    own, overall = (
        each.sensitivity and each.sensitivity.interval for each in (subgroup.test, everyone)
    )
    if own and overall and _is_well_below(own, overall):
        return (
            f"The flags find {own.value:.0%} of their outcomes, against {overall.value:.0%} of "
            "everyone's."
        )
    return ""


def _calibration(subgroup: AuditedSubgroup, everyone: Measures) -> str:
    """Risks that are off for everyone alike are no subgroup's weakness."""
    own, overall = subgroup.test.calibration, everyone.calibration
    if own and overall:
        ratio = f"they had {own.value:.2f} times the outcomes expected"
        if own.value > 1 and _is_well_below(overall, own):
            return f"Their risks are too low: {ratio}."
        if own.value < 1 and _is_well_below(own, overall):
            return f"Their risks are too high: {ratio}."
    return ""


def _is_well_below(lower: Estimate, higher: Estimate) -> bool:
    return lower.high < higher.low and lower.value * NOTABLE_RATIO <= higher.value
