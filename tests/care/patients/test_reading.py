import json

from asthma_portal.audit.models import AuditEvent
from care.patients.decision_records import DECISION_RECORD
from care.patients.reading import Reader
from care.worklist.listing import WorklistSearch
from rules.sentences import at_a_glance
from scoring.worklist.files import worklist_lines
from tests.care.views.test_pages import HTMX, address


def reads():
    lines = AuditEvent.objects.filter(event__regex="^care.*(viewed|exported)").order_by("pk")
    return [(line.event, line.by.username, line.patient) for line in lines]


def test_the_file_the_list_the_page_and_a_decision_agree(worklist, entry_at, move, manager):
    release, entry = worklist.release, entry_at(7)
    line = worklist_lines(worklist.ranking(), release.analysis.risk_model(), release.explainer())[6]
    page = Reader(worklist.program, manager).patient(entry).explanation
    assert (page.rank, page.patients, page.flagged) == (7, 1_000, True)
    assert (line.id, line.risk, line.reasons) == (
        entry.patient.record_number, page.risk, page.reasons,
    )  # fmt: skip
    assert entry.first_reason == at_a_glance([each.text for each in page.reasons[0].heaviest_first])
    assert DECISION_RECORD.from_json(move(entry, "claim").shown).explanation == page


def test_each_read_is_logged_without_any_view(worklist, entry_at, move, clinician):
    reader, entry = Reader(worklist.program, clinician), entry_at(1)
    decision, key = move(entry, "claim"), entry.patient.key
    assert reader.records(entry) is None
    assert reader.entries([]) == []
    assert reads() == []

    reader.patient(entry)
    reader.decision(decision)
    reader.entries([entry.pk])
    reader.export(WorklistSearch(worklist, clinician), [entry.pk], view="mine", format="csv")
    assert reads() == [
        ("care.patient_viewed", "clinician", key),
        ("care.patient_viewed", "clinician", key),
        ("care.worklist_viewed", "clinician", None),
        ("care.exported", "clinician", None),
    ]


def test_a_refused_save_shows_the_history_and_so_is_logged(entry_at, manager, client_for):
    entry = entry_at(1)
    empty_note = {"entry": entry.pk, "verb": "note"}
    answer = client_for(manager).post(address(entry, "act/"), empty_note, **HTMX)
    assert "Note: This field is required" in answer.text
    assert reads() == [("care.patient_viewed", "manager", entry.patient.key)]


def test_a_record_of_the_first_version_opens():
    def opened(explanation):
        content = {"release": 1, "as_of": "", "outcome_words": "", "explanation": explanation}
        stored = {"format": "decision record", "version": 1, "content": content}
        return DECISION_RECORD.from_json(json.dumps(stored).encode()).explanation

    smoker = {"item": {"feature": "smoker", "values": ["yes"]}, "text": "smokes", "label": "Smoker"}
    smoker |= {"value": "yes", "implication": "", "interventions": ["Quit line"]}
    reason = {"conditions": [smoker], "grade": "strong", "expected_rate": 0.4}
    reason |= {"with_outcome": 4, "matched": 9}
    explanation = {"risk": 0.5, "base_rate": 0.1, "rank": 1, "patients": 10, "flagged": True}
    explanation |= {"reasons": [reason], "explained": True, "contributions": []}
    assert opened(explanation).reasons[0].items[0].text == "smokes"
    assert opened(explanation).interventions == ["Quit line"]
    assert opened(None) is None
