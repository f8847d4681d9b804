"""Which patients a new worklist shows."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from asthma_portal.errors import InputError
from care.building.losses import other_source
from care.models import Refresh, Worklist
from cohorts.models import Cohort
from curation.models import Release
from scoring.drift.faults import checked_ranking, find_faults
from scoring.worklist.flagging import Flagging
from scoring.worklist.ranking import Ranking

ALL_KNOWN = (
    "Every row of this data already has an outcome, so the worklist shows its latest rows. "
    "Leave the outcome blank for current patients."
)
NOBODY_CURRENT = (
    "These records have no current patient: all have died, have left the plan, or have no "
    "diagnosis in the 12 months up to the index date."
)


@dataclass(frozen=True)
class RankedCohort:
    """A cohort's patients in order of risk, ready to become a worklist.

    `is_stored` marks the ranking that the release's analysis has already stored.
    `faults` are the signs of a broken feed in the features that the model leans on.
    """

    cohort: Cohort
    ranking: Ranking
    is_stored: bool
    refresh: Refresh | None = None
    warning: str = ""
    faults: tuple[str, ...] = ()
    flagging: Flagging = field(default_factory=Flagging)

    def without(self, ids: Collection[str]) -> "RankedCohort":
        """The same ranking, less these patients."""
        stays = ~self.ranking.table.keys["id"].isin(ids).to_numpy()
        if stays.all():
            return self
        table, risk = self.ranking.table.take(stays), self.ranking.risk[stays]
        return replace(self, ranking=replace(self.ranking, table=table, risk=risk), is_stored=False)

    def flagged_by(self, flagging: Flagging) -> "RankedCohort":
        """The same patients under a program's share and exclusions."""
        if flagging == Flagging():
            return self
        ranking = flagging.applied_to(self.ranking)
        return replace(self, ranking=ranking, is_stored=False, flagging=flagging)

    @property
    def period(self) -> str:
        table = self.ranking.table
        return table.layout.periods[table.period.max()].label if table.layout.periods else ""


def for_publication(release: Release, live: Worklist | None) -> RankedCohort:
    """Choose a new release's patients: the worklist's, unless the analysis has newer ones.

    Data that looks broken to the release's model is passed over, unless an admin has accepted it.
    """
    own = _from_analysis(release)
    choices: list[Worklist | None]  # None stands for the analysis's own patients.
    if live is None:
        choices = [None]
    elif live.cohort == own.cohort or _is_fresher(live, release, own):
        choices = [live, None]
    else:
        choices = [None, live]
    passed_over: list[str] = []
    for worklist in choices:
        cohort = worklist.require_cohort() if worklist else own.cohort
        try:
            source = _from_live(release, worklist) if worklist else _with_faults(release, own)
            if not source.faults:
                return replace(source, warning=" ".join([*passed_over, source.warning]).strip())
            why = " ".join(source.faults)
        except InputError as error:
            why = str(error)
        passed_over.append(f"Release {release.number} did not score “{cohort}”. {why}")
    advice = "An admin can score mended data under Refresh, or accept this data there."
    raise InputError(" ".join([*dict.fromkeys(passed_over), advice]))


def same_patients(release: Release, worklist: Worklist) -> RankedCohort:
    """Rank a worklist's patients under a release."""
    if worklist.cohort == release.analysis.cohort or worklist.from_test_rows:
        return replace(_from_analysis(release), refresh=worklist.refresh)
    return rank_cohort(release, worklist.require_cohort(), worklist.refresh)


def rank_cohort(
    release: Release, cohort: Cohort, refresh: Refresh | None, without: Collection[str] = ()
) -> RankedCohort:
    """Rank a cohort's current rows with the release's model, leaving these IDs out."""
    if cohort.report and not cohort.current:
        raise InputError(NOBODY_CURRENT)
    analysis = release.analysis
    table = cohort.table_like(analysis.cohort)
    ranking, faults = checked_ranking(
        analysis.risk_model(),
        analysis.importance(),
        analysis.cohort.table(),
        table.take(table.current()),
        cohort.as_of,
        without,
    )
    warning = ALL_KNOWN if table.labelled.all() else ""
    return RankedCohort(cohort, ranking, False, refresh, warning, faults.grave)


def _from_live(release: Release, live: Worklist) -> RankedCohort:
    """Rank the live patients again. Data that this model or an admin has passed is not judged."""
    source = same_patients(release, live)
    if live.release.analysis == release.analysis:
        return replace(source, faults=())
    if other := other_source(release.analysis.cohort.report, source.cohort.report):
        return replace(source, faults=(other,))
    if live.refresh and live.refresh.accepted_by_id:
        return replace(source, faults=())
    return _with_faults(release, source) if source.is_stored else source


def _with_faults(release: Release, own: RankedCohort) -> RankedCohort:
    if own.ranking.from_test_rows:
        return own
    importance, table = release.analysis.importance(), own.cohort.table()
    faults = find_faults(table, importance, own.ranking.table, own.cohort.as_of)
    return replace(own, faults=faults.grave)


def _from_analysis(release: Release) -> RankedCohort:
    return RankedCohort(release.analysis.cohort, release.analysis.ranking(), is_stored=True)


def _is_fresher(live: Worklist, release: Release, own: RankedCohort) -> bool:
    """Whether the live worklist's data is newer than the analysis's."""
    if live.from_test_rows or own.ranking.from_test_rows:
        return not live.from_test_rows
    if live.refresh and live.refresh.created_at > release.analysis.created_at:
        return True
    return (live.dated, live.require_cohort().pk) > (own.cohort.as_of, own.cohort.pk)
