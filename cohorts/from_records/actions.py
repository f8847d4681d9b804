"""Storing a cohort that was built from an extract."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from asthma_portal.progress import Progress, silent, within
from cohorts.actions import pack, save_cohort
from cohorts.mapping.actions import program_mapping
from cohorts.models import Cohort, Patient
from cohorts.records.options import BuildOptions, site_options
from cohorts.report_format import REPORT
from cohorts.source_kinds import SourceKind

if TYPE_CHECKING:
    from cohorts.records.building.cohort import Built
    from cohorts.records.building.survey import Surveying


def import_extract(
    *,
    source: Path,
    options: BuildOptions,
    name: str,
    program: Program,
    by: User,
    progress: Progress = silent,
    kind: SourceKind | None = None,
) -> Cohort:
    """Builds the cohort of a folder or a zip at once, and stores it with its records."""
    require_role(by, Role.ADMIN, program)
    built = build_for(program, source, options, progress, kind)
    cohort = Cohort(program=program, created_by=by, name=name)
    return save_cohort(cohort, pack_built(cohort, built), built.records, built.happenings)


def build_for(
    program: Program,
    source: Path,
    options: BuildOptions,
    progress: Progress,
    kind: SourceKind | None = None,
) -> "Built":
    """Builds a cohort for a worklist, in this process."""
    from cohorts.records.asthma import ASTHMA
    from cohorts.records.building.cohort import finished
    from cohorts.sources import SURVEYED

    with surveyed_for(program, source, options, within(progress, 0, SURVEYED), kind) as found:
        survey, batches = found
        return finished(ASTHMA, survey(), batches, within(progress, SURVEYED, 1))


@contextmanager
def surveyed_for(
    program: Program,
    source: Path,
    options: BuildOptions,
    progress: Progress,
    kind: SourceKind | None,
) -> Iterator["Surveying"]:
    """With the program's own codes, and what happened to anyone whom the program knows."""
    from cohorts.sources import surveyed_extract

    known = list(Patient.objects.keys(program))
    with (
        program_mapping(program, options) as mapped,
        surveyed_extract(
            source, mapped, progress, kind=kind, for_worklist=True, known_ids=known
        ) as found,
    ):
        yield found


def options_like(cohorts: Iterable[Cohort], kind: SourceKind) -> BuildOptions:
    """For a later extract: it is read as the first of these that is of its kind, but for dates."""
    alike = (each.report for each in cohorts if each.report and each.kind == kind)
    options = next((report.options for report in alike), site_options())
    return replace(options, index_date=None, extract_end=None)


def pack_built(cohort: Cohort, built: "Built") -> bytes:
    cohort.report_json = REPORT.to_json(built.report).decode()
    return pack(cohort, built.narrow)
