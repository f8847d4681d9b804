"""A published program with 200,000 rules or more, whose worklist can be refreshed to any size."""

import random
from dataclasses import replace
from datetime import timedelta

import pandas as pd
from django.utils import timezone

from asthma_portal.jobs.foreground import run_until_done
from asthma_portal.programs.models import Program, Role, User
from benchmarks.inputs.paper_table import COLUMNS, paper_frame
from care.models import Activity, Cover, Enrollment, Event, Task, Worklist
from care.scheduled_refresh import refresh_now
from care.workflow import CLOSED, Call, Status
from cohorts.actions import import_like, store_cohort
from cohorts.models import Cohort
from cohorts.patient_table import PatientTable
from cohorts.tables import from_frame
from curation.actions import edit_draft, publish
from rules.items import Item
from rules.knowledge import Check, Knowledge, Mark
from rules.thresholds import Overrides
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import Settings

TRAINING_ROWS = 60_000
MANY_RULES = Overrides(max_items=4, min_commonality=0.005, min_confidence=0.25, tau=0)
MANAGERS = 10
WORKED_ON = 0.06
WITH_EVENTS, WITH_OPEN_EVENTS = 0.3, 0.02
TASKS = ("Check in", "Mail the action plan", "Ask the pharmacy")
NOTES = "spoke with the family about the inhaler and left a message for the clinic " * 8
CHECKS, URGENT_CHECKS = 12, 2


class BusyProgram:
    def __init__(self, most_patients: int) -> None:
        self.frame = _with_details(paper_frame(most_patients))
        self.program = Program.objects.create(name="B", slug="benchmark", capacity=most_patients)
        self.admin = self.member("admin", Role.ADMIN, Role.CLINICIAN)
        self.managers = [self.member(f"manager{n}", Role.CARE_MANAGER) for n in range(MANAGERS)]
        table = from_frame(self.frame[:TRAINING_ROWS], replace(COLUMNS, detail=("name", "clinic")))
        cohort = store_cohort(table=table, name="Training", program=self.program, by=self.admin)
        settings = Settings(thresholds=MANY_RULES)
        analysis = start_analysis(cohort=cohort, by=self.admin, settings=settings)
        run_until_done(analysis.job)
        marks = Knowledge(tuple(Mark(item, True) for item in analysis.rule_set().binning.items))
        known = replace(marks, checks=_checks(table))
        edit_draft(program=self.program, change=lambda _: known, summary="All", by=self.admin)
        self.release = publish(program=self.program, note="Every rule.", by=self.admin)
        run_until_done(self.release.job)

    @property
    def worklist(self) -> Worklist:
        return Worklist.objects.get(is_live=True)

    def export_of(self, patients: int) -> bytes:
        """A CSV file of this many current patients."""
        rows = self.frame[:patients].drop(columns="hospital_visit")
        rows = rows.assign(patient_id=[f"P{n}" for n in range(patients)], year=2025)
        return rows.to_csv(index=False).encode()

    def imported(self, data: bytes) -> Cohort:
        like = self.release.analysis.cohort.layout
        return import_like(data=data, like=like, name="New", program=self.program, by=self.admin)

    def refresh(self, cohort: Cohort) -> None:
        refresh_now(cohort, self.admin)

    def fill_the_places(self) -> None:
        """Give the program a year's work, and a week's events.

        3% of the patients are enrolled, and as many again are in the other statuses. Each has calls
        and notes, each open one has one to three tasks, and one manager covers for another.
        """
        rng, worklist, today = random.Random(0), self.worklist, timezone.localdate()
        top = worklist.entries.filter(rank__lte=WORKED_ON * worklist.size, patient__enrollment=None)
        enrollments = Enrollment.objects.bulk_create(
            self._enrollment(rng, patient) for patient in top.values_list("patient", flat=True)
        )
        openers = Activity.objects.bulk_create(
            Activity(
                enrollment=each,
                kind=Activity.Kind.TASK,
                by=each.owner,
                next_step=name,
                due=today + timedelta(rng.randint(-2, 30)),
            )
            for each in enrollments
            if each.status not in CLOSED
            for name in TASKS[: rng.randint(1, len(TASKS))]
        )
        Task.objects.bulk_create(
            Task(line=at, enrollment=at.enrollment, name=at.next_step, due=at.due, owner=at.by)
            for at in openers
        )
        Activity.objects.bulk_create(
            Activity(enrollment=each, kind=Activity.Kind.CALL, by=each.owner, reason=result)
            for each in enrollments
            for result in Call
        )
        covered_by, away, *_ = self.managers
        Cover.objects.get_or_create(
            program=self.program, away=away, covered_by=covered_by, first_day=today, last_day=today
        )
        self._raise_events(rng)

    def _enrollment(self, rng: random.Random, patient: int) -> Enrollment:
        others = [Status.CONTACTING, Status.DEFERRED, *CLOSED]
        return Enrollment(
            program=self.program,
            patient_id=patient,
            listed_at=timezone.now(),
            status=Status.ENROLLED if patient % 2 else rng.choice(others),
            place=patient if patient % 2 else None,
            owner=rng.choice(self.managers),
            last_contact=timezone.localdate() - timedelta(rng.randrange(60)),
            search=NOTES,
        )

    def _raise_events(self, rng: random.Random) -> None:
        worklist, today = self.worklist, timezone.localdate()
        patients = list(worklist.entries.values_list("patient", flat=True))
        Event.objects.bulk_create(
            Event(
                program=self.program,
                patient_id=patient,
                worklist=worklist,
                kind="ed_visit",
                what="ED visit",
                day=today - timedelta(n % 365),
                first_day=today - timedelta(n % 365),
                closed_at=timezone.now() if n >= WITH_OPEN_EVENTS * len(patients) else None,
            )
            for n, patient in enumerate(rng.sample(patients, int(WITH_EVENTS * len(patients))))
        )

    def member(self, username: str, *roles: Role) -> User:
        user = User.objects.create_user(username)
        for role in roles:
            self.program.memberships.create(user=user, role=role)
        return user


def _checks(table: PatientTable) -> tuple[Check, ...]:
    """Checks that each fit up to 5% of the patients or, if urgent, up to 0.5%."""
    numbers = table.values.select_dtypes("number")
    names = numbers.nunique().nlargest(CHECKS).index
    cuts = (
        numbers[name].quantile(0.995 if n < URGENT_CHECKS else 0.95) for n, name in enumerate(names)
    )
    return tuple(
        Check(f"High {name}", (Item(name, above=float(cut)),), urgent=n < URGENT_CHECKS)
        for n, (name, cut) in enumerate(zip(names, cuts, strict=True))
    )


def _with_details(frame: pd.DataFrame) -> pd.DataFrame:
    names = [f"Synthetic Patient {row * 7919 % len(frame)}" for row in range(len(frame))]
    return frame.assign(name=names, clinic=[f"Clinic {row % 20}" for row in range(len(frame))])
