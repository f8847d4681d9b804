"""Knowledge, and one rule's items, as the database holds them."""

from dataclasses import dataclass, field
from typing import Self

from asthma_portal.formats import Format, Upgrade
from cohorts.features import Wording
from rules.items import Item
from rules.knowledge.knowledge import Block, Check, Intervention, Knowledge, Mark
from rules.stored import StoredItem


@dataclass(frozen=True)
class StoredKnowledge:
    """A change here needs an `Upgrade` in this format, and in that of analysis settings."""

    marks: tuple[Mark, ...] = ()
    interventions: tuple[Intervention, ...] = ()
    wording: dict[str, Wording] = field(default_factory=dict)
    cut_points: dict[str, tuple[float, ...]] = field(default_factory=dict)
    blocked: tuple[Block, ...] = ()
    checks: tuple[Check, ...] = ()

    @classmethod
    def of(cls, given: Knowledge) -> Self:
        return cls(
            given.marks,
            given.interventions,
            given.wording,
            given.cut_points,
            given.blocked,
            given.checks,
        )

    def opened(self) -> Knowledge:
        return Knowledge(
            self.marks, self.interventions, self.wording, self.cut_points, self.blocked, self.checks
        )


# 2: checks, and an intervention's `starter` and `only_if`
KNOWLEDGE = Format("knowledge", StoredKnowledge, (Upgrade(),))
RULE = Format("rule", tuple[StoredItem, ...])


def knowledge_to_text(knowledge: Knowledge) -> str:
    return KNOWLEDGE.to_json(StoredKnowledge.of(knowledge)).decode()


def knowledge_from_text(text: str) -> Knowledge:
    return KNOWLEDGE.from_json(text.encode()).opened()


def rule_to_text(items: tuple[Item, ...]) -> str:
    """Encode a rule's items. Equal rules give equal text, so feedback is grouped by it."""
    return RULE.to_json(tuple(map(StoredItem.of, items))).decode()


def rule_from_text(text: str) -> tuple[Item, ...]:
    return tuple(item.opened() for item in RULE.from_json(text.encode()))
