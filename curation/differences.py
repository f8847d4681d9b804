"""How one body of knowledge differs from another: entry by entry, and patient by patient."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from asthma_portal.caching import cached
from cohorts.features import Wording
from curation.flagged_patients import shown_rules
from curation.live_patients import LivePatients
from curation.words import DECISIONS, Words
from rules.advice import Advisor, MetCheck, advisor_for
from rules.explainer import Explainer
from rules.items import Item
from rules.knowledge import Block, Check, Intervention, Knowledge, Mark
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
    before, after = _aspects(old, words), _aspects(new, words)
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
        case Check():
            return f"Check: {entry.name}"
        case Block():
            return words.rule(entry.items)
    return words.feature(name)


def _aspects(entry: object, words: Words) -> dict[str, str]:
    """The parts of an entry that are not blank, in words."""
    said: dict[str, str] = {}
    match entry:
        case Mark():
            said["Mark"] = "" if entry.allowed is None else DECISIONS[entry.allowed]
            said |= {"Interventions": "; ".join(entry.interventions), "Implies": entry.implication}
        case Intervention():
            listed = f"{entry.name} (model-written)" if entry.model_written else entry.name
            said = {"In the library": listed, "Description": entry.description}
            said["Only if"] = words.conditions(entry.only_if)
        case Check():
            said = {
                "Name": f"{entry.name} (model-written)" if entry.model_written else entry.name,
                "Conditions": words.conditions(entry.items),
                "Interventions": "; ".join(entry.interventions),
                "Urgent": "Yes" if entry.urgent else "",
            }
        case Wording():
            said = {"Label": entry.label, "Unit": entry.unit, "Phrasing": entry.phrasing}
            said |= {f"Words for “{value}”": text for value, text in entry.values.items()}
        case Block():
            said["Block"] = f"Blocked: {entry.reason}"
        case tuple():
            said["Cut points"] = ", ".join(str(plain(cut)) for cut in entry)
    return {aspect: text for aspect, text in said.items() if text}


class ShownReason(NamedTuple):
    """A check or a reason, as far as a change of knowledge can alter it."""

    sentence: str
    implications: tuple[str, ...]
    interventions: tuple[str, ...]
    is_check: bool = False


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
    without_advice: int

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
        bare = sum(not any(each.interventions for each in own) for own in after.values())
        return cls(changed, len(both), len(after) - len(both), len(before) - len(both), bare)

    @property
    def losing_all(self) -> int:
        return sum(all(own.is_check for own in each.after) for each in self.changed)


@cached(4)
def reasons_by_patient(explainer: Explainer, live: LivePatients) -> dict[str, list[ShownReason]]:
    """Map each flagged patient's ID to their checks and reasons, in order of rank."""
    advisor, flagged = advisor_for(explainer, live.ranking.table), live.flagged
    ranked = shown_rules(explainer, flagged)
    worded = cache(lambda rule: (explainer.sentence(rule), explainer.rule_set[rule].items))
    return {
        patient: [
            *map(_shown_check, advisor.checks(row)),
            *(_shown(*worded(rule), advisor, row) for rule in rules),
        ]
        for row, (patient, rules) in enumerate(zip(flagged.ids, ranked, strict=True))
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


def _shown(sentence: str, items: Iterable[Item], advisor: Advisor, row: int) -> ShownReason:
    said = [advisor.said_of(item, row) for item in items]
    return ShownReason(
        sentence,
        tuple(dict.fromkeys(implication for implication, _ in said if implication)),
        tuple(dict.fromkeys(name for _, names in said for name in names)),
    )


def _shown_check(check: MetCheck) -> ShownReason:
    kind = "Urgent check" if check.urgent else "Check"
    return ShownReason(f"{kind}: {check.name}", (), check.interventions, is_check=True)
