"""An analysis's rules and worklist as the files that `analyze` writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from asthma_portal.spreadsheets import Cell, to_csv
from rules.advice import MetCheck, advisor_for, ordered_interventions
from rules.explainer import Explainer
from rules.picking import REASONS_SHOWN
from rules.reasons import Reason
from rules.rule_set import Grade
from scoring.risk.model import RiskModel
from scoring.worklist.contributions import Contribution
from scoring.worklist.explanations import explain
from scoring.worklist.ranking import Ranking

RULE_COLUMNS = ("rule", "grade", "expected_rate", "with_outcome", "matched", "interventions")


@dataclass(frozen=True)
class WorklistLine:
    """One patient in the files. Only the flagged are explained, but all have their checks."""

    id: str
    rank: int
    risk: float
    flagged: bool = False
    explained: bool = False
    reasons: Sequence[Reason] = ()
    contributions: Sequence[Contribution] = ()
    checks: Sequence[MetCheck] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "rank": self.rank,
            "risk": self.risk,
            "flagged": self.flagged,
            "explained": self.explained,
            "rules": [reason.to_json() for reason in self.reasons],
            "contributions": self.contributions,
            "checks": [check.to_json() for check in self.checks],
        }


def worklist_lines(ranking: Ranking, model: RiskModel, explainer: Explainer) -> list[WorklistLine]:
    ids, risks = ranking.table.ids, ranking.risk.tolist()
    checks = advisor_for(explainer, ranking.table).checks
    flagged = [
        WorklistLine(
            id, own.rank, own.risk, True, own.explained, own.reasons, own.contributions, own.checks
        )
        for id, own in zip(
            ids, explain(ranking, model, explainer, range(ranking.flagged)), strict=False
        )
    ]
    others = range(ranking.flagged, len(ranking))
    return flagged + [
        WorklistLine(ids[row], row + 1, risks[row], checks=checks(row)) for row in others
    ]


def worklist_jsonl(lines: list[WorklistLine]) -> bytes:
    return msgspec.json.Encoder().encode_lines(line.to_json() for line in lines)


def worklist_csv(lines: list[WorklistLine], ranking: Ranking) -> bytes:
    return to_csv(*worklist_rows(lines, ranking.table.details))


def worklist_rows(
    lines: list[WorklistLine], details: pd.DataFrame
) -> tuple[list[str], list[list[Cell]]]:
    """A header, and a row for each line. `details` has the same patients in the same order."""
    places = range(1, REASONS_SHOWN + 1)
    header = ["rank", "id", *details, "risk", "flagged"]
    header += [f"{name}_{place}" for place in places for name in ("reason", "expected_rate")]
    header += ["interventions", "model_contributions", "checks"]
    return header, [
        [line.rank, line.id, *own, round(line.risk, 4), *_explanation_cells(line)]
        for line, own in zip(lines, details.to_numpy().tolist(), strict=True)
    ]


def rules_csv(explainer: Explainer) -> bytes:
    """The allowed rules, best first."""
    rules, numbers = explainer.rule_set, np.asarray(explainer.allowed.to_array())
    interventions = explainer.resolution.interventions
    columns = (
        map(explainer.sentence, numbers.tolist()),
        np.where(rules.strong[numbers], Grade.STRONG, Grade.SUPPORTING).tolist(),
        *(getattr(rules, name)[numbers].tolist() for name in RULE_COLUMNS[2:5]),
        (
            "; ".join(dict.fromkeys(n for item in items if item >= 0 for n in interventions[item]))
            for items in rules.members[numbers].tolist()
        ),
    )
    return to_csv(RULE_COLUMNS, zip(*columns, strict=True))


def _explanation_cells(line: WorklistLine) -> list[Cell]:
    cells: list[Cell] = [
        cell for reason in line.reasons for cell in (reason.sentence, reason.expected_rate)
    ]
    return [
        "yes" if line.flagged else "no",
        *cells,
        *[None] * (2 * REASONS_SHOWN - len(cells)),
        "; ".join(ordered_interventions(line.checks, line.reasons)),
        "; ".join(f"{each.label}: {each.value}" for each in line.contributions),
        "; ".join(check.name for check in line.checks),
    ]
