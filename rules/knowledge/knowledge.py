"""Knowledge as a frozen value, apart from any database or analysis."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from cohorts.features import Wording, category_key
from rules.items import Item

Entries = dict[tuple[str, Hashable], Any]


@dataclass(frozen=True)
class Mark:
    """All that is said of one item. `allowed` is None while nobody has decided.

    `carried_from` is the earlier range that it was worked out from, if no one marked it directly.
    """

    item: Item
    allowed: bool | None = None
    interventions: tuple[str, ...] = ()
    implication: str = ""
    carried_from: Item | None = None


@dataclass(frozen=True)
class Intervention:
    """Something that a care manager can do, for a patient who satisfies all of `only_if`.

    `starter` is its starter name, if it was renamed.
    """

    name: str
    description: str = ""
    model_written: bool = False
    starter: str = ""
    only_if: tuple[Item, ...] = ()


@dataclass(frozen=True)
class Check:
    """What is always said of a patient who satisfies all of its items, whatever their risk."""

    name: str
    items: tuple[Item, ...]
    interventions: tuple[str, ...] = ()
    urgent: bool = False
    model_written: bool = False


@dataclass(frozen=True)
class Block:
    """One rule that is never shown, though its items may be allowed."""

    items: tuple[Item, ...]
    reason: str


@dataclass(frozen=True)
class Knowledge:
    """A set of entries: one for each item, intervention, wording, list of cuts, block and check.

    `a | b` has the entries of both, b's where they disagree. `a - b` has those of a that b does
    not hold in the same form. Edits, their undoing and imports are all made of these two.
    """

    marks: tuple[Mark, ...] = ()
    interventions: tuple[Intervention, ...] = ()
    wording: dict[str, Wording] = field(default_factory=dict)
    cut_points: dict[str, tuple[float, ...]] = field(default_factory=dict)
    blocked: tuple[Block, ...] = ()
    checks: tuple[Check, ...] = ()

    def __or__(self, other: "Knowledge") -> Self:
        return self._of(self.entries | other.entries)

    def __sub__(self, other: "Knowledge") -> Self:
        theirs = other.entries
        return self._of({key: own for key, own in self.entries.items() if theirs.get(key) != own})

    @cached_property
    def entries(self) -> Entries:
        return {
            **{("marks", mark.item): mark for mark in self.marks},
            **{("interventions", category_key(each.name)): each for each in self.interventions},
            **{("wording", name): wording for name, wording in self.wording.items()},
            **{("cut_points", name): cuts for name, cuts in self.cut_points.items()},
            **{("blocked", frozenset(block.items)): block for block in self.blocked},
            **{("checks", category_key(check.name)): check for check in self.checks},
        }

    @cached_property
    def marks_of(self) -> dict[str, list[Mark]]:
        """The marks, by feature name."""
        grouped: dict[str, list[Mark]] = {}
        for mark in self.marks:
            grouped.setdefault(mark.item.feature, []).append(mark)
        return grouped

    @property
    def features(self) -> list[str]:
        """The names of the features that it marks, words, cuts or blocks."""
        blocked = (item.feature for block in self.blocked for item in block.items)
        return list(dict.fromkeys([*self.marks_of, *self.wording, *self.cut_points, *blocked]))

    def mark(self, item: Item | None) -> Mark | None:
        return self.entries.get(("marks", item))

    def intervention(self, name: str) -> Intervention | None:
        """Find an intervention by name, whatever the letter case."""
        return self.entries.get(("interventions", category_key(name)))

    def check(self, name: str) -> Check | None:
        """Find a check by name, whatever the letter case."""
        return self.entries.get(("checks", category_key(name)))

    def with_marks(self, marks: Iterable[Mark]) -> Self:
        return self | Knowledge(tuple(marks))

    @classmethod
    def _of(cls, entries: Entries) -> Self:
        def part(wanted: str) -> dict[Any, Any]:
            return {key: value for (kind, key), value in entries.items() if kind == wanted}

        return cls(
            marks=tuple(part("marks").values()),
            interventions=tuple(part("interventions").values()),
            wording=part("wording"),
            cut_points=part("cut_points"),
            blocked=tuple(part("blocked").values()),
            checks=tuple(part("checks").values()),
        )
