"""Checks and advice, from the workbench to the care manager."""

import numpy as np

from care.demo.program import create_program
from care.models import Activity, Worklist
from care.worklist.explaining import explain_ranks
from curation.actions import edit_draft, move_draft, publish
from rules.items import Item
from rules.knowledge import Check, Intervention, Knowledge
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import Settings
from tests.curation.desk import Desk, text_of

GROUPS = {
    "Rescue inhaler without a controller": "saba_orders > 2 and controller_orders == 0",
    "LABA without an inhaled steroid": "laba_orders > 0 and ics_orders == 0",
    "Past respiratory failure": "respiratory_failure == 1",
    "Admitted for asthma in the past year": "principal_asthma_stays > 0",
}
NEVER_FOR = {
    "Reassess breathing and lung function": "age < 5",
    "Coach on taking the controller": "controller_orders == 0",
    "Offer weight management support": "not bmi >= 30 or age < 18",
    "Offer help to stop smoking": "age < 12",
    "Ask the prescriber about starting an inhaled steroid": "ics_orders > 0",
}


def test_in_the_demo_grave_facts_are_said_and_advice_fits(db, tmp_path):
    worklist = Worklist.objects.live(create_program(tmp_path, persons=2_000, quarters=0))
    values = worklist.ranking().table.values.iloc[: worklist.flagged]
    shown = list(explain_ranks(worklist, range(1, worklist.flagged + 1)))
    for name, query in GROUPS.items():
        told = [row for row, own in enumerate(shown) if name in [c.name for c in own.checks]]
        assert told == values.query(query).index.tolist() != []
    for name, query in NEVER_FOR.items():
        assert not [row for row in values.query(query).index if name in shown[row].interventions]
    items = (each for own in shown for reason in own.reasons for each in reason.items)
    heavy = [int(each.value) for each in items if each.implication.startswith("Heavy use")]
    assert min(heavy) >= 3


def test_a_signed_check_reaches_the_page_and_stays_in_the_decision_record(
    worklist, clinician, manager, client_for, entry_at, move, run_jobs
):
    program, anyone = worklist.program, (Item("age", above=0),)
    library = (
        Intervention("Phone the family", "Ask who gives the inhaler."),
        Intervention("For nobody", only_if=(Item("age", above=200),)),
    )
    check = Check("Of any age", anyone, ("Phone the family", "For nobody"), urgent=True)
    added = Knowledge(interventions=library, checks=(check,))
    edit_draft(program=program, change=lambda draft: draft | added, summary="Added", by=clinician)
    preview = Desk(client_for(clinician), program).read("publish/patients/")
    assert "100 of the 100 patients" in preview
    assert "Urgent check: Of any age" in preview
    publish(program=program, note="A check.", by=clinician)
    run_jobs()

    entry, client = entry_at(500), client_for(manager)
    path = f"/asthma/worklist/{entry.patient.key}/"
    move(entry, "claim", "enroll")
    decision = Activity.objects.filter(shown__isnull=False).first()
    for page in (path, f"{path}decisions/{decision.pk}/"):
        said = text_of(client.get(page))
        assert "Checks Urgent Of any age" in said
        assert "Phone the family Ask who gives the inhaler." in said
        assert "For nobody" not in said


def test_the_workbench_counts_the_live_patients(
    worklist, cohort, admin, clinician, client_for, next_year, refresh_with, run_jobs
):
    desk = Desk(client_for(clinician), worklist.program)
    later = start_analysis(cohort=cohort, by=admin, settings=Settings(sample_rows=1_000))
    run_jobs()
    refresh_with(next_year(lambda frame: frame.head(3_800)))
    live = Worklist.objects.live(worklist.program)
    assert f"current patients, as of {live.as_of}" in desk.read()
    assert desk.bench.flagged.ids == live.ranking().table.ids[:95]

    move_draft(analysis=later, by=clinician)
    previewed = desk.bench.patients.ranking
    assert "of 95" in desk.read("publish/")
    publish(program=worklist.program, note="Another analysis.", by=clinician)
    run_jobs()
    published = Worklist.objects.live(worklist.program).ranking()
    assert previewed.table.ids == published.table.ids
    assert np.array_equal(previewed.risk, published.risk)
