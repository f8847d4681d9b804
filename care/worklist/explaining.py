"""The explanations of a worklist's patients. To show one, go through `care.patients.reading`."""

from collections.abc import Iterable
from datetime import datetime

from asthma_portal.caching import cached
from care.models import Worklist
from scoring.models import Analysis
from scoring.risk.model import RiskModel
from scoring.worklist.explanations import Explanations, explain


def explain_ranks(worklist: Worklist, ranks: Iterable[int]) -> Explanations:
    """Explain the patients at these ranks, under the worklist's release."""
    release, rows = worklist.release, [rank - 1 for rank in ranks]
    model = _model(release.analysis, release.analysis.created_at)
    return explain(worklist.ranking(), model, release.explainer(), rows)


@cached(3)
def _model(analysis: Analysis, created_at: datetime) -> RiskModel:
    """An analysis's model, without a query for each page. The date tells reused keys apart."""
    return analysis.risk_model()
