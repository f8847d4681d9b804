"""A caseload that release 0.1.0 stored, restored into this one."""

import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from benchmarks.inputs.known_causes import site_frame
from tests.fixtures.installations import Installation

pytestmark = pytest.mark.untraced


def test_enrollments_and_next_steps_come_through_whole(tmp_path):
    portal = Installation(tmp_path / "restored")
    portal.run("restore", Path(__file__).with_name("caseload.zip"))
    found = json.loads(portal.evaluate("from tests.care.released.opening import report; report()"))
    day = found["day"]
    a_month_on = str(date.fromisoformat(day) + timedelta(30))

    def tasks(*steps):
        return [[name, due, "everyone"] for name, due in steps]

    assert {int(rank): own[:3] for rank, own in found["migrated"].items()} == {
        1: ["contacting", None, tasks(("Call the patient", found["first_day"]))],
        2: ["enrolled", 1, tasks(("Check in", "2040-01-02"))],
        3: ["enrolled", 2, tasks(("Mail the plan", "2040-02-01"))],
        4: ["enrolled", 3, tasks(("Check in", a_month_on))],
        5: ["enrolled", 4, tasks(("Call again", "2040-03-01"))],
        6: ["enrolled", 5, tasks(("Check in", "2040-01-06"))],
        7: ["died", None, []],
        8: ["unreached", None, []],
        9: ["declined", None, []],
        10: ["deferred", None, tasks(("Review the referral", day), ("Review again", "2040-06-01"))],
    }
    assert (found["migrated"]["5"][3], found["migrated"]["3"][4]) == (day, "works nights")
    assert found["3"][2] == tasks(("Check in", "2040-01-03"))
    assert found["closed"] == [
        ["Could not be reached", "", 1],
        ["Declined", "No time", 1],
        ["Died", "", 1],
    ]


def test_the_first_refresh_after_the_upgrade_raises_no_flood(tmp_path):
    portal = Installation(tmp_path / "restored")
    portal.run("restore", Path(__file__).parents[2] / "stored" / "0.1.0.zip")
    live = "Worklist.objects.get(is_live=True)"
    dated = date.fromisoformat(portal.evaluate(f"print({live}.dated)").strip())
    table = site_frame(900, seed=0).round().head(50).assign(outcome=None, died=None)
    table["seen"] = [dated - timedelta(1 + 5 * row) for row in range(50)]
    table.loc[7, "seen"] = table.loc[8, "died"] = dated + timedelta(1)
    table.to_csv(file := tmp_path / "today.csv", index=False)
    columns = "--death-date", "died", "--last-hospital-visit", "seen"
    assert "New events: 1 death, 1 hospital visit." in portal.run("refresh", file, *columns)
    assert "New events: none." in portal.run("refresh", file)
    portal.evaluate("from tests.care.released.opening import packs_whole; packs_whole()")
