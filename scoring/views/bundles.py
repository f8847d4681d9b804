"""The pages that receive, make and delete site bundles."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from scoring.actions.bundles import (
    BundleEvent,
    add_source,
    delete_own_bundle,
    delete_source,
    order_bundle,
)
from scoring.forms.bundles import OrderForm, SourceForm
from scoring.models import Analysis, OwnBundle, SourceBundle
from scoring.report.bundle import contents
from scoring.report.html import as_fragment


@for_roles(Role.ADMIN)
def sites(request: ProgramRequest, program: Program) -> HttpResponse:
    form = SourceForm(request.POST, request.FILES) if request.method == "POST" else SourceForm()
    if form.is_valid():
        bundle = form.cleaned_data["file"]
        return redirect(add_source(bundle=bundle, program=program, by=request.user))
    own = OwnBundle.objects.filter(program=program).select_related("cohort", "job", "by")
    context = {
        "form": form,
        "sources": SourceBundle.objects.filter(program=program).select_related("by"),
        "own_bundles": own.defer("cohort__layout_json"),
        "latest": Analysis.objects.finished().filter(program=program).first(),
    }
    return render(request, "scoring/sites.html", context)


@for_roles(Role.ADMIN)
def source(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    found = get_object_or_404(SourceBundle, program=program, pk=pk)
    return render(request, "scoring/source.html", {"source": found, **_contents(found)})


@for_roles(Role.ADMIN)
def order(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    analysis = get_object_or_404(Analysis.objects.finished(), program=program, pk=pk)
    earlier = OwnBundle.objects.filter(program=program).first()
    initial = {"site": earlier.order.site, "dropped": earlier.order.dropped} if earlier else {}
    form = OrderForm(analysis, request.POST or None, initial=initial)
    if form.is_valid():
        cohort = analysis.cohort
        return redirect(order_bundle(cohort=cohort, order=form.order, by=request.user))
    return render(request, "scoring/order.html", {"form": form, "analysis": analysis})


@for_roles(Role.ADMIN)
def own_bundle(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    own = get_object_or_404(OwnBundle, program=program, pk=pk)
    return render(request, "scoring/own_bundle.html", {"own": own, **_contents(own)})


@for_roles(Role.ADMIN)
def download(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    own = get_object_or_404(OwnBundle, program=program, pk=pk, file__isnull=False)
    assert own.file is not None
    response = HttpResponse(own.file.read(), "application/json")
    name = f"{slugify(own.order.site) or 'site'}-bundle-{pk}.json"
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    audit.record(BundleEvent.DOWNLOADED, by=request.user, program=program, subject=own)
    return response


@for_roles(Role.ADMIN)
@require_POST
def remove_source(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    found = get_object_or_404(SourceBundle, program=program, pk=pk)
    return _try_to_delete(request, found, lambda: delete_source(source=found, by=request.user))


@for_roles(Role.ADMIN)
@require_POST
def remove_own_bundle(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    own = get_object_or_404(OwnBundle, program=program, pk=pk)
    return _try_to_delete(request, own, lambda: delete_own_bundle(own=own, by=request.user))


def _try_to_delete(
    request: ProgramRequest, bundle: OwnBundle | SourceBundle, delete: Callable[[], None]
) -> HttpResponse:
    try:
        delete()
    except InputError as error:
        messages.error(request, str(error))
        return redirect(bundle)
    messages.success(request, "The bundle was deleted.")
    return redirect("scoring:sites", request.program.slug)


def _contents(stored: OwnBundle | SourceBundle) -> dict[str, object]:
    """Read from the stored file, so that the page shows the very bytes that travel."""
    try:
        return {"contents": as_fragment(contents(stored.bundle()))} if stored.file else {}
    except InputError as error:
        return {"damage": error}
