"""Lists followed through dated outcomes: by hand, and in simulated years."""

from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.inputs.monitoring_years import START, SUBGROUP, Change, SimulatedProgram
from care.results.rates import hospital_rates
from cohorts.outcome_history import ADMISSION, DIED, ED, WATCHED
from scoring.monitoring.findings import Follower, ListFindings, MonitoringFindings, Outreach
from scoring.monitoring.lists import FollowedList
from scoring.monitoring.seasons import Seasons, months_after, yearly_hazard
from scoring.monitoring.slips import slips_in
from scoring.worklist.ranking import Ranking
from tests.cohorts.test_outcome_history import ZERO, history_of
from tests.examples import example_table

RISK = 0.2


@pytest.fixture
def follow():
    """Of 100 patients with equal risks, 00000 to 00009 are flagged."""
    table = example_table(400)
    listed = FollowedList.of(Ranking.of(table.take(~table.labelled), np.full(100, RISK)))
    listed = FollowedList.from_bytes(listed.to_bytes())

    def follow(rows, until=100, left=None, enrolled=None, found=None):
        ends = dict.fromkeys(range(100), until) | (left or {})
        rows = [*((n, WATCHED, 0, end) for n, end in ends.items()), *((*r, r[2]) for r in rows)]
        history = history_of([(f"{n:05}", *rest) for n, *rest in rows])
        days = {f"{n:05}": ZERO + timedelta(day) for n, day in (enrolled or {}).items()}
        outreach = Outreach([*days, "00009", "00050"], days)
        return Follower(found or ListFindings(1, ZERO, 1, 1), listed, outreach).through(history)

    return follow


def test_a_quarter_worked_out_by_hand(follow):
    visits = [(0, ED, 10), (0, ADMISSION, 20), (1, ED, 60), (50, ED, 30), (60, ED, 95), (70, ED, 0)]
    found = follow([*visits, (3, DIED, 5)], left={2: 45}, enrolled={0: 10, 1: 40})
    assert sorted(found.looks) == [1, 3]
    look, a_day = found.looks[3], -np.log(1 - RISK) / 365
    whole, others, enrolled = look.everyone, look.not_enrolled, look.enrolled
    assert (whole.patients, whole.known, whole.observed) == (100, 99, 3)
    assert whole.expected == pytest.approx(a_day * (96 * 90 + 10 + 60 + 30 + 45))
    assert whole.rate.value == pytest.approx(1 - (98 / 100) * (96 / 97))
    assert whole.flagged_rate.value == pytest.approx(1 - (9 / 10) * (7 / 8))
    # The first enrolled on the day of a visit, so that visit came before it.
    assert (others.observed, enrolled.patients, enrolled.observed) == (2, 1, 1)
    assert enrolled.expected == pytest.approx(a_day * 20)
    assert others.expected == pytest.approx(whole.expected - enrolled.expected)
    reach = found.reach["Everyone on the list"]
    assert [share.count for share in vars(reach).values()] == [10, 3, 2]

    def rates(start, end):
        days = (each and ZERO + timedelta(each) for each in (start, end))
        rows = hospital_rates(MonitoringFindings(lists=(found,)), *days)
        return [(each.days, each.ed_visits, each.stays) for each in rows]

    assert rates(None, None) == [(9_850, 4, 1), (850, 2, 1), (150, 1, 1)]
    assert rates(20, 30) == [(99 * 11, 1, 1), (9 * 11, 0, 1), (11, 0, 1)]
    assert rates(-20, -10) == rates(101, None) == []


def test_a_look_needs_data_that_reaches_it_and_follows_late_records_until_it_settles(follow):
    assert follow([], until=0).looks == follow([], until=30).looks == {}
    paused = dict.fromkeys(range(95), 50)
    assert list(follow([], left=paused, found=follow([])).looks) == [1]
    late = follow([(5, ED, 3)], until=130, found=follow([]))
    later = follow([(5, ED, 3), (6, ED, 3)], until=140, found=late)
    assert [later.looks[months].everyone.observed for months in (1, 3)] == [1, 2]


@cache
def simulated(change):
    program = SimulatedProgram(30_000, 0, change)
    history, dated = program.history(months_after(START, 24)), months_after(START, 18)
    follower = Follower(ListFindings(1, dated, 1, 1), program.listed, Outreach([], {}))
    return (
        program,
        history,
        MonitoringFindings("principal", history.until, (follower.through(history),)),
    )


def test_a_quarter_gets_the_share_of_first_visits_that_it_had_in_earlier_years():
    """Last year, 60 of 100 came in this quarter. Repeat visits and part years do not count."""
    rows = [(str(n), ED, day, day) for n in range(100) for day in (-350 if n < 60 else -20, -10)]
    rows += [(str(n), WATCHED, -400, 0) for n in range(100)]
    rows += [("left", WATCHED, -400, -200), ("left", ED, -300, -300)]
    seasons, risk = Seasons.before(ZERO, history_of(rows)), np.linspace(0.01, 0.6, 5_000)
    by_then = -np.expm1(-yearly_hazard(risk) * seasons.hazard_share(risk)[90])
    assert by_then.sum() == pytest.approx(0.6 * risk.sum(), rel=1e-3)
    assert (seasons.error(90), seasons.error(365)) == pytest.approx(((0.4 / 60) ** 0.5, 0))
    assert Seasons.before(ZERO, history_of(rows, "listed")).error(90) is None


def test_the_expected_auc_takes_each_patient_as_a_case_by_their_expected_visits():
    program, history, _ = simulated(Change())
    outcome = history.follow(program.listed.ids, START).visits() > 0
    follower = Follower(ListFindings(1, START, 1, 1), program.listed, Outreach([], {}))
    found = follower.against(outcome[::-1].astype(int)).looks[0].everyone
    risk, controls = program.listed.risk, program.listed.risk[~outcome]
    is_case = np.r_[np.ones(len(risk)), np.zeros(len(controls))]
    weights = np.r_[risk, np.ones(len(controls))]
    wanted = roc_auc_score(is_case, np.r_[risk, controls], sample_weight=weights)
    assert (found.expected_auc, found.expected) == pytest.approx((wanted, risk.sum()))
    assert found.auc.value == pytest.approx(roc_auc_score(outcome, risk))


@pytest.mark.parametrize(
    ("change", "wanted", "words"),
    [
        (Change(), [], ""),
        (Change(everyone=2), [("", "calibration")], "too low"),
        (Change(everyone=0.4), [("", "calibration")], "feed of visits is whole"),
        (Change(subgroup=0.2), [(SUBGROUP, "calibration")], "not rely on the list alone"),
        (Change(shuffled=0.5), [("", "AUC")], "ranked patients worse"),
    ],
)
def test_a_change_is_told_once_and_for_whom_it_holds(change, wanted, words):
    findings = simulated(change)[2]
    slips = slips_in(findings)
    assert [(each.subgroup, each.measure) for each in slips] == wanted
    assert all(words in str(each) for each in slips)
    assert all("table lists" in str(s) for s in slips_in(replace(findings, definition="listed")))


def test_someone_whose_death_came_before_the_list_is_not_followed(follow):
    whole = follow([(3, DIED, -4), (4, DIED, 4)]).looks[3].everyone
    assert (whole.patients, whole.known) == (99, 99)
