"""The patients whom the workbench counts. The worklist's package says who they are."""

from collections.abc import Callable
from typing import NamedTuple

from curation.flagged_patients import FlaggedPatients, flagged_of
from scoring.models import Analysis
from scoring.worklist.ranking import Ranking


class LivePatients(NamedTuple):
    """Those whom a release of the analysis would list. `as_of` is the date of their data."""

    analysis: Analysis
    ranking: Ranking
    as_of: str = ""

    @property
    def flagged(self) -> FlaggedPatients:
        return flagged_of(self.analysis.rule_set(), self.ranking, self.analysis)


PatientsOf = Callable[[Analysis], LivePatients]


def scored_by(analysis: Analysis) -> LivePatients:
    """The analysis's own patients, which stand in until there is a worklist."""
    return LivePatients(analysis, analysis.ranking())
