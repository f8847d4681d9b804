"""The card for one patient, and who gets one."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import Truncator

from asthma_portal.programs.models import Role
from care.models import Draw, Entry
from care.models.draws import Turn
from care.patients.reading import Reader, earlier_period
from care.patients.risk_words import one_in
from care.workflow import OPEN, Status
from curation.models import Feedback
from exchange.ehr import wording
from exchange.ehr.addresses import public_address
from exchange.ehr.markdown import escaped
from rules.advice import advisor_for
from rules.items import Item
from rules.sentences import capitalized
from scoring.worklist.explanations import Explanation

LONGEST_SUMMARY = 139
VERDICTS = (Feedback.Verdict.WRONG, Feedback.Verdict.UNHELPFUL)
OVERRIDE_REASONS = [
    {"system": "urn:asthma-portal:verdict", "code": each.value, "display": each.label}
    for each in VERDICTS
]


@dataclass(frozen=True)
class PatientCard:
    """A card's JSON but for its uuid, and the items of the rule that it gives, if any."""

    json: dict[str, Any]
    items: tuple[Item, ...]


def gets_a_card(entry: Entry) -> bool:
    """Whether a living, current patient is flagged or enrolled, or has an urgent check."""
    worklist, enrollment = entry.worklist, entry.enrollment
    if worklist.from_test_rows or enrollment.has_died:
        return False
    if enrollment.status == Status.ENROLLED or entry.rank is None:
        return enrollment.status == Status.ENROLLED
    if entry.rank <= worklist.flagged:
        return True
    advisor = advisor_for(worklist.release.explainer(), worklist.ranking().table)
    return any(check.urgent for check in advisor.checks(entry.rank - 1))


def read_card(request: HttpRequest, reader: Reader, entry: Entry) -> PatientCard:
    """Read a patient, and make their card."""
    reading = reader.patient(entry)
    explanations = reading.explanations
    first_rules = (rules[0] for rules in explanations.rules if rules)
    items = next((explanations.explainer.rule_set[rule].items for rule in first_rules), ())
    return PatientCard(card_json(request, entry, reading.explanation, earlier_period(entry)), items)


def card_json(
    request: HttpRequest, entry: Entry, explanation: Explanation | None, period: str = ""
) -> dict[str, Any]:
    """It holds neither the patient's name nor their ID. `period` is that of old values."""
    program, caveats = entry.worklist.program, wording.caveats(entry, period)
    is_urgent = bool(explanation and any(check.urgent for check in explanation.checks))
    headlines = [*(each.label for each in caveats), *_headlines(entry, explanation, is_urgent)]
    paragraphs = [
        *(f"**{escaped(each.sentence)}**" for each in caveats),
        *(_risk(entry, explanation) if explanation else [_no_risk(entry)]),
        _labelled("Care management", _care(entry)),
        escaped(f"{wording.source(entry)} {wording.CAUTION}"),
    ]
    page = public_address(request, reverse("care:patient", args=[program.slug, entry.patient.key]))
    return {
        "summary": Truncator(" ".join(". ".join(headlines).split())).chars(LONGEST_SUMMARY),
        "detail": "\n\n".join(filter(None, paragraphs)),
        "indicator": "warning" if is_urgent else "info",
        "source": {"label": program.name},
        "overrideReasons": OVERRIDE_REASONS,
        "links": [{"label": "Open in Asthma Portal", "url": page, "type": "absolute"}],
    }


def _headlines(entry: Entry, explanation: Explanation | None, is_urgent: bool) -> list[str]:
    """Why there is a card, and then the risk, whose outcome may be cut short."""
    statements = {
        "Urgent check": is_urgent,
        "Flagged": explanation and explanation.flagged,
        "Enrolled in care management": entry.enrollment.status == Status.ENROLLED,
    }
    outcome = entry.worklist.program.outcome_words
    risk = f"{wording.chance(explanation)} risk of {outcome}" if explanation else "no current risk"
    return [*(words for words, holds in statements.items() if holds), capitalized(risk)]


def _risk(entry: Entry, explanation: Explanation) -> list[str]:
    risk = f"{wording.chance(explanation)}, against {one_in(explanation.base_rate)} overall."
    why, first = "Why flagged" if explanation.flagged else "What fits", explanation.reasons[:1]
    return [
        _labelled(
            f"Risk of {entry.worklist.program.outcome_words}",
            f"{risk} {wording.standing(entry, explanation)}",
        ),
        "\n".join(f"- {escaped(wording.check_in_words(each))}" for each in explanation.checks),
        *(_labelled(why, wording.reason_in_words(each)) for each in first),
        *(_labelled("This patient", wording.own_values(each.heaviest_first)) for each in first),
        escaped(wording.unexplained(explanation)),
    ]


def _no_risk(entry: Entry) -> str:
    return f"This patient was not scored in the data as of {entry.worklist.as_of}."


def _care(entry: Entry) -> str:
    """The status, and the owner of open work, if they are still a care manager."""
    enrollment, owner = entry.enrollment, entry.enrollment.owner
    if Draw.objects.turn_of(entry.patient) == Turn.WAITING:
        return "Waiting for a place, by the program's draw. A referral ends the wait."
    roles = owner.roles_in(entry.worklist.program) if owner and enrollment.status in OPEN else ()
    manager = f"Care manager: {owner}" if Role.CARE_MANAGER in roles else "No care manager"
    return f"{enrollment}. {manager}."


def _labelled(label: str, text: str) -> str:
    return f"**{escaped(label)}:** {escaped(text)}"
