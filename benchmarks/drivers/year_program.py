"""A published program that was built from OMOP records, and is refreshed by the command."""

import io
from argparse import ArgumentParser
from contextlib import redirect_stderr, redirect_stdout
from datetime import date
from pathlib import Path

from asthma_portal.jobs.foreground import run_until_done
from asthma_portal.process.scratch import scratch_folder
from asthma_portal.programs.models import Program, Role, User
from care.commands import refresh
from care.models import Worklist
from cohorts.from_records.actions import import_extract
from cohorts.records.options import BuildOptions
from cohorts.synthetic import write_omop
from cohorts.synthetic.drawing import draw_records, up_to
from curation.actions import edit_draft, publish
from rules.knowledge import with_suggestions
from scoring.actions.analyses import start_analysis

START = date(2024, 12, 31)


class RecordsProgram:
    """Its model has learned from five years up to START. `records` go on for a year after."""

    def __init__(self, slug: str, persons: int) -> None:
        self.records = draw_records(persons, years=6, last_year=START.year + 1)
        self.program = program = Program.objects.create(name=slug, slug=slug, capacity=persons)
        self.user = by = User.objects.create_user(slug)
        for role in Role:
            program.memberships.create(user=by, role=role)
        with scratch_folder() as folder:
            source, options = self._extract(folder, START), BuildOptions(index_date=START)
            cohort = import_extract(
                source=source, options=options, name="Training", program=program, by=by
            )
        analysis = start_analysis(cohort=cohort, by=by)
        run_until_done(analysis.job)
        binning = analysis.rule_set().binning
        edit_draft(
            program=program, change=lambda own: with_suggestions(own, binning), summary="All", by=by
        )
        run_until_done(publish(program=program, note="Every suggestion.", by=by).job)

    @property
    def worklist(self) -> Worklist:
        return Worklist.objects.get(program=self.program, is_live=True)

    def refresh(self, day: date, *options: str) -> None:
        """Run the command on an extract of the records up to this day."""
        refresh.add_arguments(parser := ArgumentParser())
        own = "--omop", "--as-of", str(day), "--program", self.program.slug
        with (
            scratch_folder() as folder,
            redirect_stdout(said := io.StringIO()),
            redirect_stderr(said),
        ):
            refresh.run(parser.parse_args([str(self._extract(folder, day)), *own, *options]))

    def _extract(self, folder: Path, day: date) -> Path:
        write_omop(folder, up_to(day, self.records))
        return folder
