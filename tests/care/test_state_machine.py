"""Seeded days of work on a few patients, done in the portal and in a plain twin, which must agree.

To cover a new kind of write, give `PlainProgram` a method, and add a rule here that hands both
to `agree` or `on_patient`. To cover a new figure, add an invariant.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from asthma_portal.administration.actions import change_program
from asthma_portal.errors import InputError
from asthma_portal.jobs.running import run_waiting_jobs
from asthma_portal.programs.models import Program, User
from care.actions import enrollments, from_data, plans, refreshes, tasks
from care.building.live import add_unranked_entries
from care.building.sources import rank_cohort
from care.models import Activity, Enrollment, Entry, PlanItem, Refresh, Worklist
from care.results import figures
from care.workflow import MOVES, Status
from care.worklist.listing import Query, WorklistSearch
from cohorts.actions import store_cohort
from cohorts.models import Patient
from cohorts.tables import from_frame
from tests.care import plain_program as plain
from tests.examples import COLUMNS, example_frame

pytestmark = pytest.mark.untraced
PATIENTS = 100
# The first patient's number, the seed of the values, and whether the ED's feed has failed.
DELIVERIES = [(0, 1, False), (10, 2, False), (5, 3, False), (60, 1, False), (0, 2, True)]
MANAGERS = ("manager", "colleague")
INTERVENTIONS = ("Home visit", "Inhaler lesson")
RUNS = settings(
    max_examples=15,
    stateful_step_count=80,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)

interventions = st.sampled_from(INTERVENTIONS)
days = st.sampled_from([None, -1, 0, 3])  # Yesterday stands in for a date that has passed.


@dataclass
class Clinic:
    """What every run starts from. `seen` counts what the runs went through."""

    program: Program
    users: dict[str, User]
    extracts: dict
    patients: list[str]
    seen: Counter = field(default_factory=Counter)


@pytest.fixture
def clinic(worklist, program, admin, clinician, manager, colleague, refresh_with):
    """Its patients are flagged in some deliveries, and unflagged in or absent from others."""
    extracts, tops = {}, []
    for first, seed, broken in DELIVERIES:
        frame = example_frame(seed=seed).query("year == 2024")[first : first + PATIENTS]
        frame = frame.assign(ed_visits=0) if broken else frame
        table = from_frame(frame, COLUMNS, like=worklist.cohort.layout)
        cohort = store_cohort(table=table, name="A delivery", program=program, by=admin)
        ranked = list(rank_cohort(worklist.release, cohort, None).ranking.table.ids)
        extracts[cohort] = plain.Extract(frozenset(frame["patient_id"]), tuple(ranked), broken)
        tops.append(ranked[0])
    refreshes.accept_refresh(refresh=refresh_with(next(iter(extracts))), reason="Small.", by=admin)
    run_waiting_jobs()
    users = {user.username: user for user in (admin, clinician, manager, colleague)}
    return Clinic(program, users, extracts, sorted({*tops[:2], "00001", "00103"}))


class CareProgram(RuleBasedStateMachine):
    """Each run is one transaction, which is rolled back."""

    def __init__(self, clinic):
        super().__init__()
        self.run = transaction.atomic()
        self.run.__enter__()
        self.clinic, self.program, self.users = clinic, clinic.program, clinic.users
        self.admin, self.today = clinic.users["admin"], timezone.localdate()
        cohort, extract = next(iter(clinic.extracts.items()))
        self.twin = plain.PlainProgram(clinic.patients, extract, capacity=0, today=self.today)
        self.change_capacity(2)
        refreshes.start_refresh(cohort=cohort, by=self.admin)
        run_waiting_jobs()

    def teardown(self):
        transaction.set_rollback(True)
        self.run.__exit__(None, None, None)

    @property
    def live(self):
        return Worklist.objects.live(self.program)

    def agree(self, name, in_twin, in_portal):
        """Both do it, or both refuse."""
        try:
            in_twin()
        except plain.NotAllowed:
            with pytest.raises(InputError):
                in_portal()
            self.clinic.seen[f"{name} refused"] += 1
        else:
            in_portal()
            self.clinic.seen[name] += 1

    def on_patient(self, patient, by, in_twin, arguments, verb, counted_as="", **fields):
        """From the patient's newest line, which is on a page left open if they have since gone."""
        own = Entry.objects.intact().in_full().filter(patient__record_number=patient)
        self.agree(
            counted_as or in_twin.__name__,
            lambda: in_twin(patient, by, *arguments),
            lambda: verb(entry=own.latest("pk"), by=self.users[by], **fields),
        )

    def pick(self, data, likely=lambda chart: True):
        """A patient, their chart and a care manager: mostly ones for whom the step will work."""
        charts = self.twin.charts
        fitting = [patient for patient, chart in charts.items() if likely(chart)]
        patient = data.draw(st.sampled_from([*fitting * 4, *charts]))
        owner = [charts[patient].owner] * 4 if charts[patient].owner else []
        return patient, charts[patient], data.draw(st.sampled_from([*owner, *MANAGERS]))

    def due(self, days):
        return None if days is None else self.today + timedelta(days)

    def move(self, patient, by, name, ticked=()):
        move = MOVES[name]
        reason = next(iter(move.reasons_in(self.program)), "")
        fields = {"move": move, "reason": reason, "interventions": ticked}
        arguments = (name, reason, ticked)
        self.on_patient(
            patient, by, self.twin.decide, arguments, enrollments.decide, name, **fields
        )

    @rule(data=st.data(), ticked=st.lists(interventions, unique=True))
    def decide(self, data, ticked):
        patient, chart, by = self.pick(data)
        offered = [name for name, move in plain.MOVES.items() if chart.status in move[0]]
        self.move(patient, by, data.draw(st.sampled_from([*offered * 8, *MOVES])), ticked)

    @rule(data=st.data())
    def claim_and_enroll(self, data):
        patient, _, by = self.pick(data, lambda chart: chart.status == "to_review")
        self.move(patient, by, "claim")
        self.move(patient, by, "enroll")

    @rule(data=st.data())
    def close(self, data):
        patient, chart, by = self.pick(data, lambda chart: chart.status in plain.OWNED)
        self.move(patient, by, "discharge" if chart.status == "enrolled" else "rule_out")

    @rule(data=st.data())
    def refer(self, data):
        patient, _, _ = self.pick(data)
        self.on_patient(patient, "clinician", self.twin.refer, (), enrollments.refer, note="Look.")

    @rule(data=st.data(), owner=st.sampled_from(MANAGERS))
    def assign(self, data, owner):
        patient, _, by = self.pick(data)
        user = self.users[owner]
        self.on_patient(patient, by, self.twin.assign, [owner], enrollments.assign, owner=user)

    @rule(data=st.data(), result=st.sampled_from(["Reached", "No answer"]), days=days)
    def call(self, data, result, days):
        patient, _, by = self.pick(data, lambda chart: chart.status in plain.OWNED)
        verb, fields = tasks.record_call, {"result": result, "due": self.due(days)}
        self.on_patient(patient, by, self.twin.call, (result, days), verb, **fields)

    @rule(data=st.data())
    def note(self, data):
        patient, _, by = self.pick(data)
        self.on_patient(patient, by, self.twin.note, (), tasks.add_note, note="Seen.")

    @rule(
        data=st.data(),
        days=days.filter(lambda days: days is not None),
        owner=st.sampled_from([None, *MANAGERS]),
    )
    def task(self, data, days, owner):
        patient, chart, by = self.pick(data)
        fields = {"name": plain.OWN_TASK, "due": self.due(days), "owner": self.users.get(owner)}
        self.on_patient(patient, by, self.twin.task, (days, owner), tasks.add_task, **fields)
        self.clinic.seen["several tasks"] += len(chart.tasks) > 1

    @rule(data=st.data())
    def complete(self, data):
        patient, chart, by = self.pick(data, lambda chart: chart.tasks)
        if lines := [*[task.line for task in chart.tasks] * 3, *chart.history[:1]]:
            at = data.draw(st.sampled_from([chart.history.index(line) for line in lines]))
            verb, key = tasks.complete_task, self.line(patient, at).pk
            self.on_patient(patient, by, self.twin.complete, [at], verb, task_id=key)

    @rule(data=st.data(), then_corrected=st.booleans())
    def death(self, data, then_corrected):
        patient, chart, by = self.pick(data, lambda chart: chart.status in ("enrolled", "died"))
        self.on_patient(patient, by, self.twin.death, (), enrollments.record_death)
        if then_corrected:
            at = chart.history.index(chart.latest(lambda line: line.status))
            self.correct_line(patient, "colleague", at)
            self.clinic.seen["death corrected"] += 1

    @rule(data=st.data(), enrolled=st.booleans(), then_taken_back=st.booleans())
    def hospital_visit(self, data, enrolled, then_taken_back):
        patient, chart, by = self.pick(data, lambda chart: chart.history)
        for name in ("claim", "enroll") if enrolled else ():
            self.move(patient, by, name)
        found = {"patient": Patient.objects.get(record_number=patient), "what": "ED visit."}
        self.twin.hospital_visit(patient)
        call, back = from_data.ask_for_call(**found), from_data.bring_back(**found)
        add_unranked_entries(self.live)
        self.clinic.seen.update({"hospital call": bool(call), "brought back": bool(back)})
        if then_taken_back and (line := call or back):
            self.twin.correct(patient, None, len(chart.history) - 1)
            self.clinic.seen["taken back"] += bool(from_data.take_back(line=line))

    @rule(data=st.data(), name=interventions)
    def plan(self, data, name):
        patient, _, by = self.pick(data)
        verb = plans.add_to_plan
        self.on_patient(patient, by, self.twin.plan, [[name]], verb, interventions=[name])

    @rule(data=st.data(), name=interventions, done=st.sampled_from([True, False, None]))
    def tick_or_remove(self, data, name, done):
        patient, _, by = self.pick(data, lambda chart: name in chart.plan)
        own = PlanItem.objects.filter(enrollment__patient__record_number=patient, intervention=name)
        item = own.values_list("pk", flat=True).first() or 0
        if done is None:
            verb = plans.remove_from_plan
            self.on_patient(patient, by, self.twin.unplan, [name], verb, item_id=item)
        else:
            verb = plans.mark_done
            self.on_patient(
                patient, by, self.twin.tick, (name, done), verb, item_id=item, done=done
            )

    @rule(data=st.data())
    def correct(self, data):
        patient, chart, by = self.pick(data, lambda chart: chart.standing)
        if lines := [*chart.standing[-2:] * 6, *chart.history]:
            places = [chart.history.index(line) for line in lines]
            self.correct_line(patient, by, data.draw(st.sampled_from(places)))

    def correct_line(self, patient, by, at):
        fields = {"activity_id": self.line(patient, at).pk, "note": "A slip."}
        self.on_patient(patient, by, self.twin.correct, [at], enrollments.correct, **fields)

    def line(self, patient, at):
        return Activity.objects.filter(enrollment__patient__record_number=patient).order_by("pk")[
            at
        ]

    @rule(capacity=st.sampled_from([1, 2, 3]))
    def change_capacity(self, capacity):
        self.twin.capacity = self.program.capacity = capacity
        change_program(program=self.program, fields=["capacity"], by=self.admin)

    @rule(
        delivery=st.sampled_from(range(len(DELIVERIES))),
        accepted=st.booleans(),
        undone=st.booleans(),
    )
    def refresh(self, delivery, accepted, undone):
        cohort, extract = list(self.clinic.extracts.items())[delivery]
        self.twin.refresh(extract)
        refreshes.start_refresh(cohort=cohort, by=self.admin)
        run_waiting_jobs()
        self.clinic.seen["held back" if self.twin.held else "refresh"] += 1
        if accepted:
            self.accept()
        if undone and not self.twin.held:
            self.undo()

    @precondition(lambda self: self.twin.held)
    @rule()
    def accept(self):
        who = {"refresh": Refresh.objects.first(), "by": self.admin}
        self.agree(
            "accept", self.twin.accept, lambda: refreshes.accept_refresh(reason="Right.", **who)
        )
        run_waiting_jobs()

    @precondition(lambda self: len(self.twin.extracts) > 1)
    @rule()
    def undo(self):
        who = {"refresh": self.live.refresh, "by": self.admin}
        self.agree("undo", self.twin.undo, lambda: refreshes.start_undo(**who))
        run_waiting_jobs()

    @invariant()
    def the_list_agrees(self):
        live = self.live
        ids = dict(live.entries.values_list("pk", "patient__record_number"))
        for name in MANAGERS:
            search, views = WorklistSearch(live, self.users[name]), self.twin.views(name)
            assert {view: {ids[key] for key in search.keys(Query(view))} for view in views} == views
            assert search.counts() == {view: len(patients) for view, patients in views.items()}
        assert Refresh.objects.first().is_held == bool(self.twin.held)
        self.clinic.seen["enrolled and gone"] += bool(views["enrolled"] - self.twin.live.patients)

    @invariant()
    def results_agree(self):
        assert [
            count for _, count in figures.WorkDone(self.live.program).funnel(self.live)
        ] == self.twin.funnel()
        caseloads = {
            (row["owner"], name): count
            for row in figures.caseloads(self.program)
            for name, count in row.items()
            if name != "owner" and count
        }
        assert caseloads == self.twin.caseloads()
        closures = [(Status(to).label, why, n) for (to, why), n in self.twin.closures().items()]
        assert sorted(figures.WorkDone(self.program).closures()) == sorted(closures)
        used = figures.interventions_used(self.program)
        by_name = {row["intervention"]: (row["planned"], row["done"]) for row in used}
        assert by_name == self.twin.interventions()

    @invariant()
    def patients_and_places_agree(self):
        found = {
            each.patient.record_number: (
                each.status,
                each.owner and each.owner.username,
                [(task.due, task.name, task.owner and task.owner.username) for task in each.steps],
                each.place,
            )
            for each in Enrollment.objects.select_related("patient", "owner")
        }
        assert found == {
            patient: (
                chart.status,
                chart.owner,
                [(task.due, task.name, task.owner) for task in chart.tasks],
                self.twin.places.get(patient),
            )
            for patient, chart in self.twin.charts.items()
            if chart.history
        }

    @invariant()
    def histories_agree(self):
        found = {patient: [] for patient in self.twin.charts}
        fields = ("kind", "by__username", "status", "reason", "correction")
        lines = Activity.objects.values_list("enrollment__patient__record_number", *fields)
        for patient, *line, correction in lines.order_by("pk"):
            found[patient].append((*line, correction is not None))
        assert found == {
            patient: [(at.kind, at.by, at.status, at.reason, at.corrected) for at in chart.history]
            for patient, chart in self.twin.charts.items()
        }


def test_lists_results_places_and_histories_always_agree_with_a_plain_twin(clinic):
    run_state_machine_as_test(lambda: CareProgram(clinic), settings=RUNS)
    refusable = ("enroll", "refer", "assign", "call", "complete", "tick", "correct", "accept")
    refusable += ("task", "death")
    wanted = {*refusable, *(f"{name} refused" for name in refusable), "discharge", "unplan"}
    wanted |= {"several tasks", "hospital call", "brought back", "taken back", "death corrected"}
    assert wanted | {"refresh", "held back", "undo", "enrolled and gone"} <= set(+clinic.seen)
