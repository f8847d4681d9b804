"""What follows a patient whose record is merged into another."""

import json

from care.actions.contacts import change_contacts
from care.models import Activity, Entry, Worklist
from cohorts.synthetic.drawing import draw_records
from cohorts.synthetic.fhir import write_fhir
from tests.care.building.test_held_refresh import run_refresh


def test_do_not_contact_reaches_the_survivor_once(full_program, tmp_path, client_for):
    made = full_program("asthma")
    write_fhir(tmp_path, draw_records(300, years=3))
    refresh = (tmp_path, "--fhir", "--accept", "A small export.")
    run_refresh(*refresh)
    ranked = Worklist.objects.live(made.program).entries.filter(rank__gt=0).order_by("rank")
    marked, survivor, unmarked, other = (each.patient for each in ranked[:4])

    def now(patient):
        return Entry.objects.live(made.program, patient.key)

    change_contacts(entry=now(marked), by=made.user, do_not_contact=True)
    change_contacts(entry=now(unmarked), by=made.user, language="Spanish")
    into, file = {marked.fhir_id: survivor, unmarked.fhir_id: other}, tmp_path / "Patient.ndjson"
    people = [json.loads(line) for line in file.read_text().splitlines()]
    for old in (each for each in people if each["id"] in into):
        reference = {"reference": f"Patient/{into[old['id']].fhir_id}"}
        old["link"] = [{"type": "replaced-by", "other": reference}]
    file.write_text("\n".join(map(json.dumps, people)))

    run_refresh(*refresh)
    assert now(marked).rank is None
    assert [now(each).enrollment.contacts for each in (survivor, other)] == [
        {"do_not_contact": True},
        {},
    ]
    page = client_for(made.user).get(f"/asthma/worklist/{survivor.key}/")
    assert f"Carried over from ID {marked.record_number}," in page.text

    change_contacts(entry=now(survivor), by=made.user, do_not_contact=False)
    run_refresh(*refresh)
    assert now(survivor).enrollment.contacts == {"do_not_contact": False}
    assert Activity.objects.filter(enrollment__patient=survivor, kind="contacts").count() == 2
