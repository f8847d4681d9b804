"""How one body of knowledge differs from another: entry by entry, and patient by patient."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from cohorts.features import Wording
from curation.flagged_patients import FlaggedPatients, shown_rules
from curation.words import DECISIONS, Words
from rules.explainer import Explainer
from rules.knowledge import Block, Intervention, Knowledge, Mark
from rules.knowledge.file_tables import plain

NONE = "None"


class Difference(NamedTuple):
    subject: str
    aspect: str
    before: str
    after: str


def differences(before: Knowledge, after: Knowledge, words: Words) -> list[Difference]:
    old, new = before.entries, after.entries
    changed = (key for key in new | old if old.get(key) != new.get(key))
    return [each for key in changed for each in _compared(key, old.get(key), new.get(key), words)]


def _compared(key: tuple[str, Any], old: Any, new: Any, words: Words) -> Iterator[Difference]:
    before, after = _aspects(old), _aspects(new)
    for aspect in after | before:
        if before.get(aspect) != after.get(aspect):
            blank = DECISIONS[None] if aspect == "Mark" else NONE
            subject = _subject(key[1], new or old, words)
            yield Difference(subject, aspect, before.get(aspect, blank), after.get(aspect, blank))


def _subject(name: str, entry: object, words: Words) -> str:
    match entry:
        case Mark():
            return words.item(entry.item)
        case Intervention():
            return entry.name
        case Block():
            return words.rule(entry.items)
    return words.feature(name)


def _aspects(entry: object) -> dict[str, str]:
    """The parts of an entry that are not blank, in words."""
    said: dict[str, str] = {}
    match entry:
        case Mark():
            said["Mark"] = "" if entry.allowed is None else DECISIONS[entry.allowed]
            said |= {"Interventions": "; ".join(entry.interventions), "Implies": entry.implication}
        case Intervention():
            listed = f"{entry.name} (model-written)" if entry.model_written else entry.name
            said = {"In the library": listed, "Description": entry.description}
        case Wording():
            said = {"Label": entry.label, "Unit": entry.unit, "Phrasing": entry.phrasing}
            said |= {f"Words for “{value}”": text for value, text in entry.values.items()}
        case Block():
            said["Block"] = f"Blocked: {entry.reason}"
        case tuple():
            said["Cut points"] = ", ".join(str(plain(cut)) for cut in entry)
    return {aspect: text for aspect, text in said.items() if text}


class ShownReason(NamedTuple):
    """A reason, as far as a change of knowledge can alter it."""

    sentence: str
    implications: tuple[str, ...]
    interventions: tuple[str, ...]


class PatientChange(NamedTuple):
    id: str
    rank: int
    before: list[ShownReason]
    after: list[ShownReason]

    @property
    def sentences(self) -> tuple[list[str], list[str]]:
        return [each.sentence for each in self.before], [each.sentence for each in self.after]

    @property
    def lost(self) -> list[str]:
        return _said_only_by(self.before, self.after)

    @property
    def gained(self) -> list[str]:
        return _said_only_by(self.after, self.before)


@dataclass(frozen=True)
class PatientChanges:
    """The patients whose reasons differ between two sets of knowledge.

    `changed` is among those flagged both before and after, best rank first.
    """

    changed: list[PatientChange]
    in_both: int
    newly_flagged: int
    no_longer_flagged: int

    @classmethod
    def between(
        cls, before: dict[str, list[ShownReason]], after: dict[str, list[ShownReason]]
    ) -> "PatientChanges":
        both = [
            PatientChange(patient, rank, before[patient], own)
            for rank, (patient, own) in enumerate(after.items(), start=1)
            if patient in before
        ]
        changed = [each for each in both if each.before != each.after]
        return cls(changed, len(both), len(after) - len(both), len(before) - len(both))

    @property
    def losing_all(self) -> int:
        return sum(not each.after for each in self.changed)


def reasons_by_patient(
    explainer: Explainer, flagged: FlaggedPatients
) -> dict[str, list[ShownReason]]:
    """Map each flagged patient's ID to their reasons, in order of rank."""
    ranked = shown_rules(explainer, flagged)
    shown = {rule: _shown(explainer, rule) for rule in set().union(*ranked)}
    return {
        patient: [shown[rule] for rule in rules]
        for patient, rules in zip(flagged.ids, ranked, strict=True)
    }


def _said_only_by(reasons: list[ShownReason], others: list[ShownReason]) -> list[str]:
    """List the interventions, and implications of shared sentences, that `others` lack."""
    alike = {other.sentence: other.implications for other in others}
    offered = {name for other in others for name in other.interventions}
    names = (name for each in reasons for name in each.interventions if name not in offered)
    implied = (
        f"“{text}”"
        for each in reasons
        for text in each.implications
        if text not in alike.get(each.sentence, each.implications)
    )
    return list(dict.fromkeys([*names, *implied]))


def _shown(explainer: Explainer, rule: int) -> ShownReason:
    marks = [explainer.resolution.marks[item] for item in explainer.rule_set.items_in(rule)]
    return ShownReason(
        explainer.sentence(rule),
        tuple(dict.fromkeys(mark.implication for mark in marks if mark.implication)),
        tuple(dict.fromkeys(name for mark in marks for name in mark.interventions)),
    )
