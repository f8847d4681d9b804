"""A clinician at the workbench of a new program, with a stopwatch."""

from collections import defaultdict
from collections.abc import Callable
from urllib.parse import urljoin

from django.http import HttpResponse
from django.test import Client

from asthma_portal import caching
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import Program, Role, User
from benchmarks.drivers.admin_session import PATIENCE_SECONDS, worker
from benchmarks.drivers.services import wait_for
from benchmarks.figures import seconds
from cohorts.actions import store_cohort
from cohorts.patient_table import PatientTable
from curation.actions import edit_draft, move_draft
from curation.models import Draft
from curation.workbench import Workbench
from rules.knowledge import Knowledge
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import Settings


class ClinicianSession:
    """A request is timed under its name, unless that is blank."""

    def __init__(self, slug: str) -> None:
        self.program = Program.objects.create(name=slug, slug=slug)
        self.user = User.objects.create_user(slug)
        for role in (Role.ADMIN, Role.CLINICIAN):
            self.program.memberships.create(user=self.user, role=role)
        self.client = Client(SERVER_NAME="localhost", HTTP_HX_REQUEST="true")
        self.client.force_login(self.user)
        self.timings: dict[str, list[float]] = defaultdict(list)

    def bench(self) -> Workbench:
        draft = Draft.objects.of(self.program)
        assert draft.analysis
        return Workbench(draft, draft.analysis)

    def move_to(self, table: PatientTable, settings: Settings) -> None:
        cohort = store_cohort(table=table, name="Synthetic", program=self.program, by=self.user)
        analysis = start_analysis(cohort=cohort, by=self.user, settings=settings)
        # As in the portal, the process that serves pages never loads the miner or the model.
        running = Job.objects.filter(pk=analysis.job_id, status__in=Job.ACTIVE)
        with worker():
            wait_for(lambda: not running.exists(), PATIENCE_SECONDS)
        move_draft(analysis=analysis, by=self.user)

    def start_over(self) -> None:
        blank = Knowledge()
        edit_draft(program=self.program, change=lambda _: blank, summary="Cleared", by=self.user)

    def cold_start(self) -> float:
        """Seconds to read the analysis's files, match its patients and order the features."""
        caching.clear()
        return seconds(lambda: self.get("", ""))

    def get(self, timed_as: str, path: str, /, **query: object) -> None:
        self._send(timed_as, self.client.get, path, query)

    def post(self, timed_as: str, path: str, /, **form: object) -> None:
        draft = Draft.objects.of(self.program)
        seen = {"version": draft.version, "analysis": draft.analysis_id}
        self._send(timed_as, self.client.post, path, seen | form)

    def _send(
        self, name: str, method: Callable[..., HttpResponse], path: str, data: dict[str, object]
    ) -> None:
        def send() -> None:
            response = method(urljoin(f"/{self.program.slug}/workbench/", path), data)
            assert response.status_code in (200, 302)
            assert b"data-refused" not in response.content

        taken = seconds(send)
        if name:
            self.timings[name].append(taken)
