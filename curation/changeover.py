"""What would change if another analysis's model went live. The process caches the last few."""

from markupsafe import Markup

from asthma_portal.caching import cached
from scoring.analysis.fit import Fit
from scoring.models import Analysis, Part
from scoring.monitoring.head_to_head import Turnover, head_to_head
from scoring.report.blocks import Section
from scoring.report.head_to_head import comparison
from scoring.report.html import as_fragment
from scoring.worklist.ranking import Ranking


def models_compared(live: Analysis, new: Analysis) -> Markup:
    return _compared(live, new, (live.finished_at, new.finished_at))


@cached(2)
def turnover(before: Ranking, after: Ranking) -> tuple[Turnover, list[tuple[str, int, int]]]:
    found = Turnover.between(before, after)
    return found, found.by_subgroup()


@cached(4)
def _compared(live: Analysis, new: Analysis, finished: object) -> Markup:
    """The dates tell reused keys apart."""
    found = head_to_head(_fit(live), live.cohort.table(), _fit(new), new.cohort.table())
    blocks = comparison(found, str(live), str(new))
    return as_fragment([Section("head-to-head", f"{new} against {live}", blocks)])


def _fit(analysis: Analysis) -> Fit:
    return Fit.from_bytes(analysis.files()[Part.FIT].read(), analysis.risk_model())
