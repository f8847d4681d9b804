"""Exporting the list on screen: at once if it is short, and otherwise through a job."""

from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from asthma_portal.spreadsheets import FORMATS
from care.actions.exports import GONE, start_export
from care.forms import managers_of, sent_key
from care.models import ExportFile, Worklist
from care.models.exports import EXPORT_HOURS
from care.models.worklists import REASONS_STORED
from care.patients.reading import Reader
from care.views.worklist import live_or_404
from care.worklist.listing import WorklistSearch
from care.worklist.query_form import QueryForm

MOST_AT_ONCE = 10_000


@for_roles(Role.CARE_MANAGER, Role.CLINICIAN)
@require_POST
def export(request: ProgramRequest, program: Program) -> HttpResponse:
    """Export the list that is on screen, even if a refresh has replaced it since."""
    shown = _on_screen(request, live_or_404(program))
    if shown is None:
        messages.error(request, f"{GONE} This is the worklist now.")
        return redirect("care:worklist", program.slug)
    listing = WorklistSearch(shown, request.user)
    query = QueryForm(request.POST, listing, managers_of(program)).query()
    format = "xlsx" if request.POST.get("format") == "xlsx" else "csv"
    view = "search" if query.search else query.view
    keys = listing.keys(query)
    # Picking the first reasons that are not stored would take seconds.
    if len(keys) > (MOST_AT_ONCE if shown.flagged <= REASONS_STORED else REASONS_STORED):
        ordered = start_export(worklist=shown, keys=keys, view=view, format=format, by=request.user)
        return redirect(ordered)
    table = Reader(program, request.user).export(listing, keys, view=view, format=format)
    write, content_type = FORMATS[format]
    saved_as = content_disposition_header(True, shown.export_name(view, format))
    headers = {"Content-Disposition": saved_as}
    return HttpResponse(write(table.header, table.rows), content_type, headers=headers)


@for_roles(Role.CARE_MANAGER, Role.CLINICIAN)
def export_file(request: ProgramRequest, program: Program, pk: int) -> HttpResponseBase:
    """A long export's progress, and then its button, which posts here for the file."""
    own = ExportFile.objects.current().filter(job__program=program, job__by=request.user)
    found = own.defer("keys").select_related("job", "file").filter(pk=pk).first()
    if request.method != "POST" or found is None:
        context = {"export": found, "hours": EXPORT_HOURS}
        return render(request, "care/export.html", context, status=200 if found else 404)
    if found.file is None:
        raise Http404
    file = Reader(program, request.user).download(found.file, rows=found.rows)
    kind = FORMATS[found.format].content_type
    return FileResponse(file, content_type=kind, as_attachment=True, filename=found.file.name)


def _on_screen(request: ProgramRequest, live: Worklist) -> Worklist | None:
    """The worklist that the page was drawn from, if it is still whole."""
    key = sent_key(request.POST, "worklist")
    if key in (0, live.pk):
        return live
    past = Worklist.objects.filter(program=request.program, pk=key, went_live_at__isnull=False)
    shown = past.first()
    return shown if shown and shown.is_whole() else None
