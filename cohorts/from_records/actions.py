"""Storing a cohort that was built from an extract."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from asthma_portal.progress import Progress, silent
from cohorts.actions import pack, save_cohort
from cohorts.models import Cohort, Patient
from cohorts.records.options import BuildOptions
from cohorts.report_format import REPORT

if TYPE_CHECKING:
    from cohorts.records.building.cohort import Built


def import_extract(
    *,
    source: Path,
    options: BuildOptions,
    name: str,
    program: Program,
    by: User,
    progress: Progress = silent,
) -> Cohort:
    """Builds the cohort of a folder or a zip at once, and stores it with its records."""
    require_role(by, Role.ADMIN, program)
    built = build_for(program, source, options, progress)
    cohort = Cohort(program=program, created_by=by, name=name)
    return save_cohort(cohort, pack_built(cohort, built), built.records, built.happenings)


def build_for(
    program: Program, source: Path | bytes, options: BuildOptions, progress: Progress
) -> "Built":
    """Builds a cohort for a worklist, with what happened to anyone whom the program knows."""
    from cohorts.sources import build_from_extract

    known = list(Patient.objects.keys(program))
    return build_from_extract(source, options, progress, for_worklist=True, known_ids=known)


def options_like(cohort: Cohort, index_date: date | None = None) -> BuildOptions:
    """For a later extract from the same site: it is read as `cohort`'s was."""
    options = cohort.report.options if cohort.report else BuildOptions()
    return replace(options, index_date=index_date, extract_end=None)


def pack_built(cohort: Cohort, built: "Built") -> bytes:
    cohort.report_json = REPORT.to_json(built.report).decode()
    return pack(cohort, built.table)
