from argparse import ArgumentParser

import pytest
from playwright.sync_api import expect

from asthma_portal.audit.models import AuditEvent
from asthma_portal.errors import InputError
from asthma_portal.jobs.actions import retry
from care.actions.refreshes import accept_refresh
from care.commands import refresh as command
from care.models import Refresh, Worklist
from curation.actions import move_draft, publish
from scoring.actions.analyses import start_analysis
from tests.examples import example_frame


def live(program):
    return Worklist.objects.live(program)


def run_refresh(*arguments):
    command.add_arguments(parser := ArgumentParser())
    command.run(parser.parse_args(list(map(str, arguments))))


def without_visits(frame):
    return frame.assign(ed_visits=frame["ed_visits"].where(frame["hospital_visit"].notna(), 0))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (without_visits, "“ed_visits” is 0 for every patient"),
        (lambda f: f.assign(name=""), "“name” is blank for every patient, against 0% before"),
        (lambda f: f.assign(name="REDACTED"), "“name” has one and the same value"),
        (
            lambda f: f[f["clinic"] != "East"],
            "667 current patients, and the worklist has",
        ),
        (lambda f: f.assign(patient_id="X" + f["patient_id"]), "It lacks 1,000 of the worklist's"),
    ],
)
def test_broken_data_is_held_back_by_name(program, worklist, next_year, refresh_with, change, said):
    refresh = refresh_with(next_year(change))
    [fault] = refresh.faults
    assert said in fault
    assert (refresh.is_held, refresh.applied_at) == (True, None)
    assert list(Worklist.objects.all()) == [worklist] == [live(program)]


def test_the_command_refuses_until_it_is_given_a_reason(program, worklist, tmp_path, capsys):
    today = example_frame(seed=2).query("year == 2024")
    today.drop(columns=["ed_visits", "name"]).to_csv(file := tmp_path / "today.csv", index=False)
    with pytest.raises(InputError, match="held back") as refusal:
        run_refresh(file)
    for said in ("“name” is absent", "“ed_visits” is absent", "would have 1,000", "--accept"):
        assert said in str(refusal.value)
    with pytest.raises(InputError, match="Give a reason"):
        run_refresh(file, "--accept", " ")
    assert live(program) == worklist

    run_refresh(file, "--accept", "The ED's feed is down.")
    assert "Accepted: “ed_visits” is absent" in capsys.readouterr().out
    assert live(program).refresh.reason == "The ED's feed is down."
    assert live(program).ranking().table.values["ed_visits"].isna().all()
    assert AuditEvent.objects.filter(event="care.refresh_accepted").count() == 1


def test_an_acceptance_is_made_once_and_covers_only_what_was_seen(
    program, worklist, admin, next_year, refresh_with, run_jobs
):
    held = refresh_with(next_year(lambda frame: without_visits(frame).assign(name="")))
    Refresh.objects.update(report=held.report | {"faults": held.faults[:1]})
    accept_refresh(refresh=held, reason="Names are gone.", by=admin)
    with pytest.raises(InputError, match="not being held back"):
        accept_refresh(refresh=held, reason="Twice.", by=admin)
    retry(job=held.job, by=admin)
    run_jobs()
    assert (live(program), Refresh.objects.get().is_held) == (worklist, True)


def test_an_analysis_whose_own_patients_look_broken_does_not_put_them_live(
    program, worklist, admin, clinician, next_year, run_jobs
):
    analysis = start_analysis(cohort=next_year(without_visits), by=admin)
    run_jobs()
    assert "look broken" in analysis.ranking().notices[0]
    move_draft(analysis=analysis, by=clinician)
    release = publish(program=program, note="A new model.", by=clinician)
    run_jobs()
    assert (live(program).release, live(program).cohort) == (release, worklist.cohort)
    assert "“ed_visits” is 0 for every patient" in live(program).warning


def test_an_admin_sees_what_would_change_accepts_it_and_undoes_it(
    program, worklist, admin, next_year, refresh_with, run_jobs, page_for, check_axe, screenshot
):
    held = refresh_with(next_year(without_visits))
    page = page_for(admin)
    page.goto("/asthma/refresh/")
    expect(page.get_by_label("Cohort to score")).to_contain_text("1,000 current patients")
    card = page.get_by_role("region", name="was held back")
    expect(card).to_contain_text("“ed_visits” is 0 for every patient")
    card.get_by_text("See what it would change").click()
    expect(card).to_contain_text(f"{held.report['newly_flagged']} of them newly")
    check_axe(page)
    screenshot(page, "held-refresh")

    page.get_by_label("Why is this data right?").fill("The ED has closed.")
    page.get_by_role("button", name="Accept and put live").click()
    expect(card).to_have_count(0)
    run_jobs()
    expect(page.get_by_role("note").first).to_contain_text("accepted it: “The ED has closed.”")
    assert live(program).refresh == held

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo this refresh").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("“A year on” was undone")).to_be_visible()
