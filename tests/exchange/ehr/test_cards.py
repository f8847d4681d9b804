"""Who gets a card, what it says, and what becomes of feedback on it."""

import html
import re
from dataclasses import replace
from datetime import timedelta
from functools import partial
from uuid import uuid4

import pytest
from django.utils import timezone
from hypothesis import example, given
from hypothesis import strategies as st

from asthma_portal.audit.models import AuditEvent
from asthma_portal.pages.templatetags.portal import percent
from asthma_portal.programs.models import Membership, Program, User
from benchmarks.drivers.stand_in_ehr import patient_view
from care.models import Draw, EhrSettings, Entry
from care.models.draws import Turn
from care.worklist.explaining import explain_ranks
from cohorts.models import Patient
from curation.actions import close_feedback, edit_draft, publish
from curation.models import Feedback
from exchange.cds.actions import forget_old_calls
from exchange.ehr.markdown import escaped
from exchange.models import ShownCard
from rules.items import Item
from rules.knowledge import Block, Check
from tests.exchange.ehr.conftest import MRN, SERVICE
from tests.exchange.ehr.judging import answer, assert_filled, drawn

HOSTILE = "<img src=x onerror=alert(1)> [a](https://x.example) ![b](c) *d* `e` &amp;\n# f"


def unflagged(worklist, *, urgent):
    """The ranks of the patients below the cutoff who have an urgent check, or have none."""
    checks = explain_ranks(worklist, []).advisor.checks
    rows = range(worklist.flagged, worklist.size)
    return [row + 1 for row in rows if any(each.urgent for each in checks(row)) == urgent]


@given(st.text("\\`*_[]()<>&#+-=!|~:/.;1aw@ \n", min_size=1).filter(str.strip))
@example(HOSTILE)
@example("1. one")
@example("---")
def test_text_stays_text_in_markdown(text):
    assert drawn(escaped(text)) == (" ".join(text.split()), {"paragraph", "text"})


def test_who_gets_a_card(current, card_of, entry_at, move, manager, monkeypatch):
    quiet, enrolled = map(entry_at, unflagged(current, urgent=False)[:2])
    urgent, last_flagged = entry_at(unflagged(current, urgent=True)[0]), entry_at(100)
    move(quiet, "claim")
    move(enrolled, "claim", "enroll")
    assert card_of(quiet) is None
    assert "Flagged. About " in card_of(last_flagged)["summary"]
    assert "To review. No care manager." in card_of(last_flagged)["detail"]
    card = card_of(urgent)
    assert card["indicator"] == "warning"
    assert "Urgent check: Very high BMI" in card["detail"]
    assert "Not flagged" in card["detail"]
    card = card_of(enrolled)
    assert card["indicator"] == "info"
    assert "Enrolled. Care manager: manager." in card["detail"]
    assert card["links"][0]["url"] == f"http://testserver/asthma/worklist/{enrolled.patient.key}/"
    assert_filled(card)

    lines = AuditEvent.objects.filter(details={"EHR": "Test EHR", "its_user": "Practitioner/7"})
    shown = [each.patient.key for each in (last_flagged, last_flagged, urgent, enrolled)]
    assert [each.patient for each in lines.order_by("pk")] == shown

    Entry.objects.filter(pk=urgent.pk).update(exclusion="Hospice")
    assert "Excluded: Hospice" in card_of(urgent)["detail"]
    Program.objects.update(outcome_words="*" * 200)
    User.objects.filter(pk=manager.pk).update(first_name=HOSTILE)
    text, markup = drawn((card := card_of(enrolled))["detail"])
    assert " ".join(HOSTILE.split()) in text
    assert markup <= {"paragraph", "text", "strong", "bullet_list", "list_item"}
    assert len(card["summary"]) < 140
    Membership.objects.filter(user=manager).delete()
    assert "Enrolled. No care manager." in card_of(enrolled)["detail"]
    monkeypatch.setattr(Draw.objects, "turn_of", lambda patient: Turn.WAITING)
    assert "Waiting for a place" in card_of(last_flagged)["detail"]


def test_a_card_is_never_another_patients(current, post, entry_at):
    first, second = entry_at(1).patient, entry_at(2).patient

    def whose(fhir_id, *identifiers, **fields):
        listed = [dict(zip(("system", "value", "use"), each, strict=False)) for each in identifiers]
        patient = {"resourceType": "Patient", "id": fhir_id, "identifier": listed} | fields
        cards = post(patient_view(fhir_id, prefetch={"patient": patient})).json()["cards"]
        return [p for card in cards for p in (first, second) if str(p.key) in str(card["links"])]

    number = (MRN, second.record_number)
    assert whose(first.fhir_id, number) == [first]
    assert whose(first.record_number) == []
    assert whose(first.record_number, number) == [second]
    assert whose("new", ("urn:ssn", first.record_number), number) == [second]
    assert whose("new", (MRN, first.record_number, "old"), number) == [second]
    assert whose("new", (MRN, first.record_number), number) == []
    assert whose("new", number, id="someone-else") == []
    assert whose("new", number, resourceType="OperationOutcome") == []
    assert whose(first.fhir_id, deceasedBoolean=True) == []
    assert whose(first.fhir_id, deceasedDateTime="2025") == []
    assert post(patient_view("new", prefetch={"patient": None})).json() == {"cards": []}
    EhrSettings.objects.all().delete()
    assert whose("new", number) == whose("new", ("", second.record_number)) == []
    Patient.objects.update(fhir_id="")
    assert post(patient_view(first.record_number)).status_code == 412


def test_a_bad_request_names_its_fault(post):
    for body, why in [
        ("{", "truncated"),
        (b'{"hook": "\xff"}', "cannot be read"),
        ('{"x":' + "[" * 100_000, "cannot be read"),
        (patient_view("1", hook="order-sign"), "$.hook"),
        (patient_view("1", context={"userId": "Practitioner/7"}), "patientId"),
        (patient_view("\0"), "patientId"),
    ]:
        assert (response := post(body)).status_code == 400
        assert why in response.json()["detail"]
    assert post({"feedback": [{"card": "1"}]}, f"{SERVICE}/feedback").status_code == 400


def test_feedback_reaches_the_workbench_once(
    current, post, card_of, entry_at, move, clinician, client_for
):
    def send(*answers):
        sent = [{"outcomeTimestamp": "2026-01-01T00:00:00Z"} | each for each in answers]
        return post({"feedback": sent}, f"{SERVICE}/feedback")

    def page():
        return html.unescape(client_for(clinician).get("/asthma/workbench/feedback/").text)

    card, still_open = card_of(entry_at(1)), Feedback.objects.open(current.program)
    reason = {"reason": card["overrideReasons"][0], "userComment": "<b>Not a smoker</b>"}
    wrong = {"card": card["uuid"], "outcome": "overridden", "overrideReason": reason}
    unknown = {"card": str(uuid4()), "outcome": "accepted"}
    assert send(unknown).status_code == 404
    assert send({"card": card["uuid"], "outcome": "accepted"}).json() == {}
    assert not still_open.exists()
    assert send(unknown, wrong).json() == {"unknownCards": [unknown["card"]]}
    assert send(wrong, wrong).status_code == 200
    [[first, *_]] = (each.reasons for each in explain_ranks(current, [1]))
    assert set(still_open.get().items) == {each.item for each in first.items}
    for words in ("Wrong: 1", "Practitioner/7 in Test EHR", "“<b>Not a smoker</b>”"):
        assert words in page()
    assert "<b>Not a" not in client_for(clinician).get("/asthma/workbench/feedback/").text

    close_feedback(program=current.program, numbers=[still_open.get().pk], by=clinician)
    send(wrong)
    assert not still_open.exists()
    assert Feedback.objects.get().comment == ""

    no_rule = next(
        each for each in explain_ranks(current, range(1000, 900, -1)) if not each.reasons
    )
    move(entry_at(no_rule.rank), "claim", "enroll")
    bare = card_of(entry_at(no_rule.rank))
    assert "No rule fits" in bare["detail"]
    send({"card": bare["uuid"], "outcome": "overridden"})
    assert "gave no rule" in page()
    assert "Dismissed: 1" in page()

    ShownCard.objects.filter(pk=card["uuid"]).update(shown_at=timezone.now() - timedelta(31))
    forget_old_calls()
    assert str(ShownCard.objects.get()) == bare["uuid"]


def test_the_page_the_api_fhir_and_the_card_agree_across_a_release(
    current, caller, card_of, entry_at, clinician, client_for, run_jobs
):
    def agreed():
        entry = entry_at(1)
        key = entry.patient.key
        api = caller.get(f"/api/v1/patients/{key}").json()
        page = client_for(clinician).get(f"/asthma/worklist/{key}/").text
        page = html.unescape(re.sub(r"<[^>]*>", "", page)).casefold()
        resource = answer(caller.get(f"/fhir/RiskAssessment/{key}"))
        notes = drawn("\n\n".join(each["text"] for each in resource["note"]))[0]
        card, [prediction] = drawn(card_of(entry)["detail"])[0], resource["prediction"]
        sentences = [each["sentence"] for each in api["reasons"]]
        release = api["worklist"]["release"]
        checks = [each["name"] for each in api["checks"]]

        assert prediction["probabilityDecimal"] == pytest.approx(100 * api["risk"], abs=1e-4)
        assert prediction["rationale"].splitlines()[: len(sentences)] == sentences
        assert resource["method"]["coding"][0]["code"] == str(release)
        assert resource.get("mitigation", "").splitlines() == [
            each["name"] for each in api["interventions"]
        ]
        for words in (
            f"({percent(api['risk'])})",
            f"release {release}",
            "Rank 1 of 1,000",
            *checks,
        ):
            assert words in card
            assert words.casefold() in page
        assert all(each in notes for each in (*sentences, *checks))
        assert sentences[0] in card
        items = [each["text"] for reason in api["reasons"] for each in reason["items"]]
        for each in items:
            assert each.casefold() in page
        return release, sentences[0], checks

    release, sentence, _ = agreed()
    explanations = explain_ranks(current, [1])
    first = explanations.explainer.rule_set[explanations.rules[0][0]].items
    everyone = Check(HOSTILE.partition("\n")[0], (Item("age", above=0),))
    change = partial(replace, checks=(everyone,), blocked=(Block(first, "Not a cause"),))
    edit_draft(program=current.program, change=change, summary="Blocked", by=clinician)
    publish(program=current.program, note="Without that reason.", by=clinician)
    run_jobs()
    later, its_sentence, checks = agreed()
    assert (later, checks) == (release + 1, [everyone.name])
    assert its_sentence != sentence
