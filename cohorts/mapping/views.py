"""The mapping page, and the mapping as a file."""

import io
from contextlib import nullcontext
from typing import cast

from django.contrib import messages
from django.db import transaction
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import redirect, render

from asthma_portal.plurals import count_of
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from cohorts.mapping.actions import map_codes
from cohorts.mapping.forms import MappingForm
from cohorts.models import CodeMapping, Cohort, RefusedTally, Upload
from cohorts.records.codes.mapping import KINDS, Kind


@for_roles(Role.ADMIN)
def mapping_page(request: ProgramRequest, program: Program) -> HttpResponse:
    """Shows the codes of the latest build, whether it made a cohort or was refused."""
    from cohorts.records.asthma import ASTHMA

    kind = cast(Kind, request.GET.get("kind", "visit"))
    if kind not in KINDS:
        raise Http404
    built = Cohort.objects.filter(program=program).exclude(report_json="")
    cohort = built.defer("layout_json", "ranges").first()
    refused = list(RefusedTally.objects.filter(program=program))
    report = cohort.report if cohort and not refused else None
    found = report.recognition if report else [each.tally for each in refused]
    tallies = {each.kind: each for each in found}
    with transaction.atomic() if request.POST else nullcontext():
        stored = CodeMapping.objects.meanings(
            program.locked(pause_work=False) if request.POST else program, kind
        )
        form = MappingForm(request.POST or None, ASTHMA.choices[kind], stored, tallies.get(kind))
        if form.is_valid():
            n = map_codes(program=program, kind=kind, meanings=form.meanings(), by=request.user)
            messages.success(
                request, f"Saved {count_of(n, 'change')}." if n else "Nothing changed."
            )
            return redirect(request.get_full_path())
    uploads = Upload.objects.filter(program=program, file__isnull=False).exclude(refusal="")
    context = {
        "form": form,
        "kind": kind,
        "tabs": [(each, title, tallies.get(each)) for each, title in KINDS.items()],
        "tally": tallies.get(kind),
        "cohort": cohort,
        "report": report,
        "refused": refused[0] if refused else None,
        "upload": uploads.first() if refused else None,
    }
    return render(request, "cohorts/mapping/page.html", context)


@for_roles(Role.ADMIN)
def mapping_file(request: ProgramRequest, program: Program) -> FileResponse:
    from cohorts.records.codes.mapping_file import write_mapping

    data = write_mapping(CodeMapping.objects.of(program))
    return FileResponse(io.BytesIO(data), as_attachment=True, filename="mapping.csv")
