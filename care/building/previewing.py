"""The patients whom publishing would list, for the workbench to count."""

from datetime import datetime

from asthma_portal.caching import cached
from asthma_portal.days import day_of
from asthma_portal.errors import InputError
from care.building.sources import for_publication
from care.models import Worklist
from curation.live_patients import LivePatients, scored_by
from curation.models import Release
from scoring.models import Analysis
from scoring.worklist.flagging import Flagging


def live_patients(analysis: Analysis) -> LivePatients:
    live = Worklist.objects.live(analysis.program)
    if live is None:
        return scored_by(analysis)
    if live.release.analysis_id == analysis.pk:
        return LivePatients(analysis, live.ranking(), live.as_of)
    return _under_another(analysis, live, live.went_live_at)


@cached(2)
def _under_another(analysis: Analysis, live: Worklist, since: datetime | None) -> LivePatients:
    """Score them with a model that is not live. The date tells reused keys apart."""
    try:
        source = for_publication(Release(program=analysis.program, analysis=analysis), live)
        source = source.flagged_by(Flagging.from_json(live.flagging))
    except InputError:
        return scored_by(analysis)
    return LivePatients(analysis, source.ranking, day_of(source.cohort.as_of))
