from playwright.sync_api import expect

from asthma_portal.administration.actions import set_roles
from asthma_portal.audit.models import AuditEvent
from asthma_portal.programs.models import Role
from care.actions.tasks import add_task
from tests.care.actions.test_enrollment import in_days, state
from tests.care.views.test_pages import LIST
from tests.journey import press

HAND_OVER = "/asthma/members/hand-over/"


def test_a_former_managers_calls_are_everyones_until_they_are_handed_over(
    program, entry_at, move, manager, colleague, admin, clinician, client_for, listed
):
    called, closed_but_due, taken, closed = map(entry_at, (1, 2, 3, 4))
    for entry, name in ((called, "claim"), (taken, "claim"), (closed, "rule_out")):
        move(entry, name)
    move(closed_but_due, "rule_out")
    add_task(entry=closed_but_due, by=manager, name="Tell the clinic", due=in_days(0))
    assert listed(colleague, view="due") == []
    page = f"{LIST}{called.patient.key}/"
    assert "no longer a care manager" not in client_for(colleague).get(page).text

    set_roles(program=program, user=manager, roles=[Role.CLINICIAN], by=admin)
    assert "no longer a care manager" in client_for(colleague).get(page).text
    theirs = [entry.patient.record_number for entry in (called, closed_but_due, taken)]
    assert listed(colleague, view="due", owner="nobody") == theirs
    for user, path in ((colleague, LIST), (admin, "/asthma/results/")):
        assert "3 patients belong to someone" in client_for(user).get(path).text
    move(taken, "enroll", by=colleague)

    office, form = client_for(admin), {"former": manager.pk, "owner": colleague.pk}
    wrong = office.post(HAND_OVER, form | {"owner": clinician.pk}, follow=True)
    assert "Select a valid choice" in wrong.text
    assert "2 patients handed over to colleague" in office.post(HAND_OVER, form, follow=True).text
    assert "already been handed over" in office.post(HAND_OVER, form, follow=True).text
    assert listed(colleague, view="due", owner=str(colleague.pk)) == theirs[:2]
    assert (state(called).status, state(closed).owner) == ("contacting", manager)
    assert AuditEvent.objects.filter(label="Assigned a patient", by=admin).count() == 2


def test_removing_a_care_manager_asks_who_takes_their_patients(
    page_for, entry_at, move, manager, colleague, admin, check_axe
):
    move(entry_at(1), "claim")
    page = page_for(admin)
    page.goto(f"/asthma/members/{manager.pk}/")
    page.get_by_label("Care manager").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("They have 1 patient, with 1 due")).to_be_visible()
    check_axe(page)
    page.get_by_label("Hand them to").select_option(label="colleague")
    press(page, "Hand over")
    expect(page.get_by_role("heading", level=1)).to_have_text("Members")
    assert state(entry_at(1)).owner == colleague
