"""The list of cohorts, a cohort's page, and their downloads."""

import io

import msgspec
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, render

from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from cohorts import actions, sample
from cohorts.columns import COLUMNS
from cohorts.models import Cohort, Upload
from cohorts.records.options import without_flags

COHORTS_PER_PAGE = 25


@for_roles(Role.ADMIN)
def cohort_list(request: ProgramRequest, program: Program) -> HttpResponse:
    cohorts = Cohort.objects.filter(program=program).select_related("program", "created_by")
    pages = Paginator(cohorts.defer("layout_json", "ranges"), COHORTS_PER_PAGE)
    uploads = Upload.objects.filter(program=program, file__isnull=False).defer("preview_json")
    context = {
        "page": pages.get_page(request.GET.get("page")),
        "uploads": uploads.select_related("program", "job", "created_by"),
    }
    return render(request, "cohorts/list.html", context)


@for_roles(Role.ADMIN)
def cohort_page(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    cohort = get_object_or_404(Cohort, program=program, pk=pk)
    notices = cohort.layout.notices
    context = {
        "cohort": cohort,
        "columns": cohort.layout.columns,
        "declared": cohort.layout.columns.missing.items(),
        "features": [(each, *cohort.ranges[each.name]) for each in cohort.layout.features],
        "notices": list(map(without_flags, notices)) if cohort.report else notices,
        "uses": actions.uses_of(cohort),
    }
    return render(request, "cohorts/cohort.html", context)


@for_roles(Role.ADMIN)
def columns_file(request: ProgramRequest, program: Program, pk: int) -> FileResponse:
    columns = get_object_or_404(Cohort, program=program, pk=pk).layout.columns
    return _download("columns.json", msgspec.json.format(COLUMNS.to_json(columns)))


@for_roles(Role.ADMIN)
def sample_table(request: ProgramRequest, program: Program) -> FileResponse:
    return _download("synthetic-sample.csv", sample.table())


@for_roles(Role.ADMIN)
def sample_dictionary(request: ProgramRequest, program: Program) -> FileResponse:
    return _download("sample-dictionary.csv", sample.dictionary())


@for_roles(Role.ADMIN)
def sample_records(request: ProgramRequest, program: Program) -> FileResponse:
    from cohorts.plain.sample import sample_zip

    return _download("synthetic-records.zip", sample_zip())


def _download(name: str, data: bytes) -> FileResponse:
    return FileResponse(io.BytesIO(data), as_attachment=True, filename=name)
