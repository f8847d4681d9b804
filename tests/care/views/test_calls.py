"""The work of a call on the patient's page, in Chromium on a slow link."""

import pytest
from django.utils import dateformat
from playwright.sync_api import expect

from asthma_portal.audit.models import AuditEvent
from care.actions.contacts import change_contacts
from care.actions.questions import ask
from care.actions.tasks import record_score
from care.models import Cover, Entry
from tests.care.actions.test_enrollment import in_days, state
from tests.care.views.test_morning import choose, expect_status
from tests.care.views.test_pages import HTMX, address
from tests.journey import press

DETAILS = [["PCP", "Dr. Demo"], ["Phone", "555-0007"], ["Cell", "555-0008"], ["DOB", "2019-03-04"]]


@pytest.fixture
def entry(entry_at, move):
    Entry.objects.filter(pk=entry_at(1).pk).update(details=DETAILS)
    move(entry_at(1), "claim", "enroll", interventions=["Spacer"])
    return entry_at(1)


def day(days):
    return dateformat.format(in_days(days), "M j, Y")


def save(page, **fields):
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label.replace("_", " ")).first.fill(str(value))
    press(page, "Save")
    expect(dialog).to_have_count(0)


def test_a_call_from_a_wrong_number_to_the_note_for_the_chart(
    entry, page_for, slow_link, manager, colleague, check_axe
):
    record_score(entry=entry, by=manager, test="ACT", score=11, dated=in_days(-40))
    page = page_for(manager)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(address(entry))
    slow_link(page)
    expect(page.locator("#header dt")).to_contain_text(["Born", "Usual clinician", "Cell"])
    press(page, "Record a call")
    page.get_by_role("radio", name="Wrong number").check()
    save(page)
    expect(page.locator(".contacts")).to_contain_text("555-0007 Wrong number")

    press(page, "Edit contacts")
    page.get_by_role("textbox", name="Phone").fill("555-0199")
    change_contacts(entry=entry, by=colleague, phone="555-0100", guardian="Her aunt")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("changed to “555-0100”")
    check_axe(page)
    save(page, Language="Spanish")
    expect(page.locator(".contacts p")).to_have_text(
        "555-0199 Guardian: Her aunt Language: Spanish"
    )

    press(page, "Edit contacts")
    page.get_by_label("Guardian").fill("Typed, not saved")
    press(page, "Cancel")
    choose(page, "Record a control score")
    page.get_by_role("radio", name="ACT 5 to 25").check()
    save(page, Total=17, Taken_on=in_days(-1))
    expect(page.locator(".scores .value")).to_have_text(["11", "17"])
    expect(page.get_by_label("Guardian")).to_have_value("Typed, not saved")

    press(page, "Change")
    page.get_by_label("New owner").select_option(label="colleague")
    save(page, New_date=in_days(7))
    expect(page.locator(".next-step")).to_contain_text(f"Due {day(7)}, for colleague")
    press(page, "Record a call")
    page.get_by_role("radio", name="Reached").check()
    save(page, Date=in_days(-1), Minutes=12, Note='Says "<better>".\nSleeps well.')
    press(page, "Copy note for the chart")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == [
        f"Care management call, {day(-1)}",
        f"Patient: {entry.name}, ID {entry.patient.record_number}",
        "Called by: manager",
        "Result: Reached (12 min)",
        "ACT total: 17",
        'Note: Says "<better>".',
        "Sleeps well.",
        f"Status on {day(0)}: Enrolled",
        "Care plan: Spacer",
        f"Next: Check in on {day(7)}",
    ]
    check_axe(page)


def test_a_question_its_answer_and_a_death_that_was_a_mistake(
    entry, page_for, manager, clinician, check_axe
):
    page, doctor = page_for(manager), page_for(clinician)
    page.goto(address(entry))
    choose(page, "Ask a clinician")
    save(page, Your_question="Step up?")
    doctor.goto("/asthma/questions/")
    check_axe(doctor)
    doctor.get_by_role("link", name=entry.name).click()
    press(doctor, "Answer")
    save(doctor, Your_answer="Yes, to step 3.")
    press(doctor, "Add a note")
    save(doctor, Note="Seen today.")
    page.reload()
    expect(page.locator(".next-step").first).to_contain_text("clinician: Yes, to step 3.")

    choose(page, "Record a death")
    save(page, Date_of_death=in_days(-2))
    expect(page.locator(".death")).to_contain_text(f"died on {day(-2)}")
    assert "555-000" not in page.content()
    check_axe(page)
    press(page, "This is wrong")
    save(page, What_was_wrong="Her grandfather.")
    expect_status(page, "Enrolled")
    expect(page.locator(".death")).to_have_count(0)
    expect(page.locator(".contacts")).to_contain_text("555-0007")
    press(page, "Edit contacts")
    expect(page.get_by_role("textbox", name="Phone")).to_have_value("555-0007")


def test_contacts_outlive_a_refresh_and_bad_ones_are_refused(
    entry, manager, client_for, next_year, refresh_with
):
    client = client_for(manager)

    def send(**fields):
        form = {f"contacts-{name}": value for name, value in fields.items()}
        return client.post(address(entry, "contacts/"), form | {"entry": entry.pk}, **HTMX)

    assert "at least 7 digits" in send(phone="ask mom").text
    assert "X-Saved" in send(phone="555-0007")
    assert state(entry).contacts == {}
    send(phone="555-0199", guardian="Her aunt", do_not_contact="on")
    refresh_with(next_year())
    page = client.get(address(entry)).text
    assert "Guardian: Her aunt" in page
    assert "Review the chart" in page
    assert "<b>555-0199" not in page


def test_open_questions_are_listed_and_the_look_is_logged(entry, manager, clinician, client_for):
    client = client_for(clinician)
    assert "No open questions" in client.get("/asthma/questions/").text
    ask(entry=entry, by=manager, note="Step up?")
    assert "Step up?" in client.get("/asthma/questions/").text
    assert AuditEvent.objects.filter(event="care.questions_viewed").count() == 1
    refused = client.post(address(entry, "advise/"), {"verb": "call", "entry": entry.pk})
    assert refused.status_code == 404


def test_cover_is_arranged_once_and_ended(worklist, manager, colleague, client_for):
    client, path = client_for(manager), "/asthma/cover/"
    form = {"away": manager.pk, "covered_by": colleague.pk}
    form |= {"first_day": in_days(1), "last_day": in_days(3)}
    assert "before the first" in client.post(path, form | {"last_day": in_days(0)}).text
    for _ in range(2):
        assert "colleague covers for manager" in client.post(path, form, follow=True).text
    ending = {"cover": Cover.objects.get().pk}
    for _ in range(2):
        assert "has ended" in client.post(f"{path}end/", ending, follow=True).text
    assert not Cover.objects.exists()
