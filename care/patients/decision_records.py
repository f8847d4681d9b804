"""What was on screen when a decision was made, in a form that no later release changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from asthma_portal.formats import Format, Upgrade
from care.models import Entry, Worklist
from care.worklist.explaining import explain_ranks
from scoring.worklist.explanations import Explanation


@dataclass(frozen=True)
class DecisionRecord:
    """A patient's explanation and its context. It is None for one who was not in the data."""

    release: int
    as_of: str
    outcome_words: str
    explanation: Explanation | None


def _rename_conditions_to_items(record: Any) -> Any:
    for reason in record["explanation"]["reasons"] if record["explanation"] else ():
        reason["items"] = reason.pop("conditions")
    return record


DECISION_RECORD = Format("decision record", DecisionRecord, (Upgrade(_rename_conditions_to_items),))


def decision_records(worklist: Worklist, entries: Sequence[Entry]) -> list[bytes]:
    """What the worklist shows of each of these patients, ready to be stored."""
    ranks = [entry.rank for entry in entries if entry.rank]
    by_rank = {each.rank: each for each in explain_ranks(worklist, ranks)}
    context = worklist.release.number, worklist.as_of, worklist.program.outcome_words
    return [
        DECISION_RECORD.to_json(DecisionRecord(*context, by_rank.get(entry.rank or 0)))
        for entry in entries
    ]
