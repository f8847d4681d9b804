"""What a build finds out along the way: drift, and who came and went."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from care.building.losses import lost_dates, lost_details, lost_patients, lost_tables, other_source
from care.building.remapping import about_mapping
from care.building.sources import RankedCohort
from care.models import Worklist
from cohorts.models import Cohort
from cohorts.outcome_history import places_of
from curation.models import Release
from scoring.drift.comparison import comparisons, date_of
from scoring.drift.shifts import notable_shifts
from scoring.worklist.ranking import Ranking

UNKNOWN_SOURCE = (
    "Of this data and the model's own, one was built from records and one came as a table. "
    "Risks are right only if both are from the same source."
)


def refresh_report(
    release: Release, source: RankedCohort, before: Worklist | None
) -> dict[str, Any]:
    """What putting the source live would change. It is held back while it has `faults`.

    Drift is measured from the patients whom the release's own analysis ranked.
    """
    ranking, reference = source.ranking, release.analysis.ranking()
    earlier = before.ranking() if before else None
    now, then = _ids(ranking), _ids(earlier)
    flagged, flagged_then = now[: ranking.flagged], then[: earlier.flagged if earlier else 0]
    stayed = _in_both(now, then)
    days = (source.cohort.as_of - (date_of(reference.table) or release.analysis.cohort.as_of)).days
    shifts = notable_shifts(comparisons(reference.table, ranking.table, days))
    faults, notices = _about_source(release, source.cohort, before)
    return {
        "patients": len(now),
        "new": len(now) - stayed,
        "gone": len(then) - stayed,
        "flagged": len(flagged),
        "newly_flagged": len(flagged) - _in_both(flagged, flagged_then),
        "mean_risk": float(ranking.risk.mean()),
        "earlier_risk": float(earlier.risk.mean()) if earlier else None,
        "reference_risk": float(reference.risk.mean()),
        "features": len(reference.table.layout.features),
        "shifts": list(map(asdict, shifts)),
        "faults": [*faults, *_losses(release, source, before), *source.faults],
        "notices": [
            *filter(None, [source.warning]),
            *notices,
            *about_mapping(release.analysis.cohort, source.cohort),
            *ranking.table.layout.notices,
            *ranking.notices,
            *_going_back(source, before),
        ],
    }


def _ids(ranking: Ranking | None) -> pd.Index:
    return pd.Index(ranking.table.keys["id"] if ranking else [], dtype="str")


def _in_both(ids: pd.Index, others: pd.Index) -> int:
    return int((places_of(ids, others) >= 0).sum())


def _about_source(
    release: Release, cohort: Cohort, before: Worklist | None
) -> tuple[list[str], list[str]]:
    """Faults and notices. Another kind of source is a fault until such data has been let in."""
    learned, now = release.analysis.cohort.report, cohort.report
    if (learned is None) != (now is None):
        return [], [UNKNOWN_SOURCE]
    other = other_source(learned, now)
    if other is None:
        return [], []
    if before and before.release.analysis == release.analysis:
        live = before.require_cohort().report
        if live and not other_source(live, now):
            return [], [other]
    return [other], []


def _losses(release: Release, source: RankedCohort, before: Worklist | None) -> Iterator[str]:
    known = before.require_cohort() if before else release.analysis.cohort
    yield from lost_tables(known.report, source.cohort.report)
    if before:
        old, new = before.ranking().table, source.ranking.table
        if not before.from_test_rows:
            yield from lost_patients(old, before.dated, new, source.cohort.as_of)
        yield from lost_details(old, new)
        if source.cohort.report is None:
            yield from lost_dates(old, new)


def _going_back(source: RankedCohort, before: Worklist | None) -> list[str]:
    if before and source.cohort.as_of < before.dated:
        return [f"This data is older than the worklist before it, which was as of {before.as_of}."]
    return []
