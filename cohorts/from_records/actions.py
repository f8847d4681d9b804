"""Storing a cohort that was built from an extract."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from asthma_portal.progress import Progress, silent
from cohorts.actions import pack, save_cohort
from cohorts.models import Cohort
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
    from cohorts.sources import build_from_extract

    require_role(by, Role.ADMIN, program)
    built = build_from_extract(source, options, progress, for_worklist=True)
    cohort = Cohort(program=program, created_by=by, name=name)
    return save_cohort(cohort, pack_built(cohort, built), built.records)


def options_like(cohort: Cohort, index_date: date | None = None) -> BuildOptions:
    """For a later extract from the same site: it is read as `cohort`'s was."""
    options = cohort.report.options if cohort.report else BuildOptions()
    return replace(options, index_date=index_date, extract_end=None)


def pack_built(cohort: Cohort, built: "Built") -> bytes:
    cohort.report_json = REPORT.to_json(built.report).decode()
    return pack(cohort, built.table)
