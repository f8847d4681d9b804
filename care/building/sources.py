"""Which patients a new worklist shows."""

from dataclasses import dataclass, replace

from asthma_portal.errors import InputError
from care.models import Refresh, Worklist
from cohorts.models import Cohort
from curation.models import Release
from scoring.ranking import Ranking, rank

ALL_KNOWN = (
    "Every row of this data already has an outcome, so the worklist shows its latest rows. "
    "Leave the outcome blank for current patients."
)


@dataclass(frozen=True)
class Source:
    """`is_own` marks the ranking that the release's analysis has already stored."""

    cohort: Cohort
    ranking: Ranking
    is_own: bool
    refresh: Refresh | None = None
    warning: str = ""

    @property
    def period(self) -> str:
        table = self.ranking.table
        return table.layout.periods[table.period.max()].label if table.layout.periods else ""


def for_publication(release: Release, live: Worklist | None) -> Source:
    """The patients who are on the worklist stay, unless the analysis brings newer ones."""
    own = _own(release)
    if live is None or (live.cohort != own.cohort and not _is_fresher(live, release, own)):
        return own
    try:
        return same_patients(release, live)
    except InputError as error:
        warning = (
            f"Release {release.number} cannot score “{live.cohort}”, so the worklist shows "
            f"the patients of its own analysis until the next refresh. {error}"
        )
        return replace(own, warning=warning)


def same_patients(release: Release, worklist: Worklist) -> Source:
    if worklist.cohort == release.analysis.cohort or worklist.from_test_rows:
        return replace(_own(release), refresh=worklist.refresh)
    return scored(release, worklist.require_cohort(), worklist.refresh)


def scored(release: Release, cohort: Cohort, refresh: Refresh | None) -> Source:
    """The cohort's current rows, under the release's model. Missing columns are refused."""
    table = cohort.table_like(release.analysis.cohort.layout)
    all_known = table.labelled.all()
    rows = table.period == table.period.max() if all_known else ~table.labelled
    ranking = rank(release.analysis.risk_model(), table.take(rows))
    return Source(cohort, ranking, False, refresh, ALL_KNOWN if all_known else "")


def _own(release: Release) -> Source:
    return Source(release.analysis.cohort, release.analysis.ranking(), is_own=True)


def _is_fresher(live: Worklist, release: Release, own: Source) -> bool:
    if live.from_test_rows or own.ranking.from_test_rows:
        return not live.from_test_rows
    if live.refresh and live.refresh.created_at > release.analysis.created_at:
        return True
    return (live.dated, live.require_cohort().pk) > (own.cohort.as_of, own.cohort.pk)
