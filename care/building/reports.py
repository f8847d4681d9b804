"""What a build finds out along the way: drift, who came and went, and outcomes that arrived."""

from dataclasses import asdict
from typing import Any

from care.drift import notable_shifts
from care.models import Worklist
from care.observed import compare
from cohorts.models import Cohort
from scoring.ranking import Ranking


def refresh_report(worklist: Worklist, ranking: Ranking, before: Worklist | None) -> dict[str, Any]:
    """Drift is measured from the patients whom the release's own analysis ranked."""
    reference = worklist.release.analysis.ranking()
    now, earlier = _patients(worklist), _patients(before) if before else set()
    flagged_earlier = before.flagged_since() if before else {}
    return {
        "patients": len(now),
        "new": len(now - earlier),
        "gone": len(earlier - now),
        "flagged": worklist.flagged,
        "newly_flagged": len(worklist.flagged_since().keys() - flagged_earlier),
        "mean_risk": float(ranking.risk.mean()),
        "reference_risk": float(reference.risk.mean()),
        "features": len(reference.table.layout.features),
        "shifts": [asdict(shift) for shift in notable_shifts(reference.table, ranking.table)],
        "notices": [
            *filter(None, [worklist.warning]),
            *ranking.notices,
            *_going_back(worklist, before),
        ],
    }


def comparisons(cohort: Cohort, after: Worklist | None) -> list[dict[str, Any]]:
    """For each period that had a worklist, predicted against observed as far as it is known."""
    if after is None:
        return []
    found = {each["period"]: each for each in after.observed}
    past = Worklist.objects.history(after.program).filter(from_test_rows=False)
    last_of_period = {each.period: each for each in past.exclude(cohort=cohort)}
    if cohort != after.cohort and last_of_period:
        table = cohort.table()
        periods = table.layout.periods
        known = {periods[n].label if periods else "" for n in set(table.period[table.labelled])}
        for period, worklist in last_of_period.items():
            if period in known and (bands := compare(worklist.ranking(), table)):
                found[period] = {
                    "period": period,
                    "as_of": worklist.as_of,
                    "release": worklist.release.number,
                    "bands": [asdict(band) for band in bands],
                }
    return list(found.values())


def _patients(worklist: Worklist) -> set[int]:
    return set(worklist.entries.filter(rank__isnull=False).values_list("patient", flat=True))


def _going_back(worklist: Worklist, before: Worklist | None) -> list[str]:
    if before and worklist.dated < before.dated:
        return [f"This data is older than what it replaced, which was as of {before.as_of}."]
    return []
