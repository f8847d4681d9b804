"""A published program with 200,000 rules or more, whose worklist can be refreshed to any size."""

import random
from dataclasses import replace
from datetime import timedelta

import pandas as pd
from django.utils import timezone

from asthma_portal.jobs.foreground import run_until_done
from asthma_portal.programs.models import Program, Role, User
from benchmarks.paper_table import COLUMNS, paper_frame
from care.models import Activity, Enrollment, Task, Worklist
from care.scheduled_refresh import refresh_now
from care.workflow import CLOSED, Call, Status
from cohorts.actions import import_like, store_cohort
from cohorts.models import Cohort
from cohorts.tables import from_frame
from curation.actions import edit_draft, publish
from rules.knowledge import Knowledge, Mark
from rules.thresholds import Overrides
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import Settings

TRAINING_ROWS = 60_000
MANY_RULES = Overrides(max_items=4, min_commonality=0.005, min_confidence=0.25, tau=0)
MANAGERS = 10
WORKED_ON = 0.06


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
        edit_draft(program=self.program, change=lambda _: marks, summary="All", by=self.admin)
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
        """3% of the patients enrolled, and as many again in the other statuses, each with calls."""
        rng, worklist, now = random.Random(0), self.worklist, timezone.now()
        top = worklist.entries.filter(rank__lte=WORKED_ON * worklist.size, patient__enrollment=None)
        others = [Status.CONTACTING, Status.DEFERRED, *CLOSED]
        enrollments = Enrollment.objects.bulk_create(
            Enrollment(
                program=self.program,
                patient_id=patient,
                listed_at=now,
                status=Status.ENROLLED if patient % 2 else rng.choice(others),
                place=patient if patient % 2 else None,
                owner=rng.choice(self.managers),
            )
            for patient in top.values_list("patient", flat=True)
        )
        openers = Activity.objects.bulk_create(
            Activity(
                enrollment=each,
                kind=Activity.Kind.TASK,
                by=each.owner,
                status=each.status,
                owner=each.owner,
                next_step="Check in",
                due=now.date() + timedelta(rng.randint(-2, 30)),
            )
            for each in enrollments
        )
        Task.objects.bulk_create(
            Task(
                line=line,
                enrollment=line.enrollment,
                name=line.next_step,
                due=line.due,
                owner=line.owner,
            )
            for line in openers
        )
        Activity.objects.bulk_create(
            Activity(enrollment=each, kind=Activity.Kind.CALL, by=each.owner, reason=result)
            for each in enrollments
            for result in Call
        )

    def member(self, username: str, *roles: Role) -> User:
        user = User.objects.create_user(username)
        for role in roles:
            self.program.memberships.create(user=user, role=role)
        return user


def _with_details(frame: pd.DataFrame) -> pd.DataFrame:
    names = [f"Synthetic Patient {row * 7919 % len(frame)}" for row in range(len(frame))]
    return frame.assign(name=names, clinic=[f"Clinic {row % 20}" for row in range(len(frame))])
