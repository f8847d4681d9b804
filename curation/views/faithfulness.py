"""How well the draft's reasons name what drives the flagged patients' risks."""

from django.http import HttpResponse

from asthma_portal.caching import cached
from asthma_portal.programs.access import ProgramRequest
from curation.flagged_patients import FlaggedPatients
from curation.views.workbench_page import at_workbench, page
from curation.workbench import Workbench
from rules.explainer import Explainer
from scoring.evaluation.faithfulness import Faithfulness, faithfulness, sampled
from scoring.report.faithfulness import STEADINESS, WEIGHTS, table


@at_workbench
def figures(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    """A part of the first page, fetched apart so that the page need not wait for it."""
    found = _measured(bench.explainer, bench.flagged)
    steadiness = bench.analysis.evaluation().steadiness
    notes = [WEIGHTS, *[STEADINESS] * (steadiness is not None)]
    shown = table(found, steadiness)
    return page(request, bench, "_faithfulness", found=found, table=shown, notes=notes)


@cached(4)
def _measured(explainer: Explainer, flagged: FlaggedPatients) -> Faithfulness:
    matches, rows = flagged.matches, sampled(len(flagged)).tolist()
    return faithfulness(matches, {row: explainer.pick_rules(matches, row) for row in rows})
