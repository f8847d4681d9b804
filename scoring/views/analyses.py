"""The pages that start, show and delete analyses."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.files.models import DamagedFile
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from cohorts.models import Cohort
from rules.knowledge import Knowledge
from scoring.actions.analyses import AnalysisEvent, delete_analysis, start_analysis
from scoring.forms.analyses import KeepForm, LetInForm, RemineForm, RulesForm, StartForm
from scoring.forms.targets import TargetsForm
from scoring.models import Analysis
from scoring.report import sections
from scoring.report.card import Card
from scoring.report.html import as_fragment
from scoring.views.downloads import DOWNLOADS

ANALYSES_PER_PAGE = 25
KnowledgeOf = Callable[[Program], Knowledge | None]


@for_roles(Role.ADMIN, Role.CLINICIAN)
def analyses(request: ProgramRequest, program: Program) -> HttpResponse:
    own = Analysis.objects.filter(program=program).select_related("cohort", "by", "job")
    own = own.defer("cohort__layout_json").prefetch_related("shards__job")
    page = Paginator(own, ANALYSES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "scoring/analyses.html", {"page": page})


@for_roles(Role.ADMIN, Role.CLINICIAN)
def analysis(
    request: ProgramRequest, program: Program, pk: int, as_card: bool = False
) -> HttpResponse:
    """Show an analysis's report or model card or, until it has finished, its progress."""
    found = get_object_or_404(
        Analysis.objects.select_related("cohort", "by"), program=program, pk=pk
    )
    context: dict[str, object] = {"analysis": found, "downloads": DOWNLOADS}
    if found.finished_at:
        try:
            evaluation = found.evaluation()
            shown = (
                Card(evaluation, found.cohort.layout).sections()
                if as_card
                else sections(evaluation)
            )
            context |= {"report": as_fragment(shown), "left_out": found.left_out()}
        except DamagedFile as error:
            context["damage"] = error
    return render(request, "scoring/analysis.html", context)


@for_roles(Role.ADMIN)
def start(request: ProgramRequest, program: Program, knowledge_of: KnowledgeOf) -> HttpResponse:
    initial: dict[str, object] = {"sources": request.GET.getlist("source")}
    if asked := request.GET.get("cohort"):
        initial["cohort"] = get_object_or_404(
            Cohort, program=program, pk=asked if asked.isdecimal() else 0
        )
    form = StartForm(program, request.POST or None, initial=initial)
    if form.is_valid() and (
        started := _try_to_start(request, form, knowledge_of, cohort=form.cleaned_data["cohort"])
    ):
        return started
    return render(request, "scoring/start.html", {"form": form})


@for_roles(Role.ADMIN)
def remine(
    request: ProgramRequest, program: Program, pk: int, knowledge_of: KnowledgeOf
) -> HttpResponse:
    earlier = get_object_or_404(Analysis.objects.finished(), program=program, pk=pk)
    form = RemineForm(earlier, request.POST or None)
    if form.is_valid() and (
        started := _try_to_start(
            request, form, knowledge_of, cohort=earlier.cohort, earlier=earlier
        )
    ):
        return started
    return render(request, "scoring/remine.html", {"form": form, "analysis": earlier})


@for_roles(Role.ADMIN)
def second_model(
    request: ProgramRequest, program: Program, pk: int, knowledge_of: KnowledgeOf
) -> HttpResponse:
    return _retrain(request, pk, knowledge_of, TargetsForm, "scoring/second_model.html")


@for_roles(Role.ADMIN)
def keep(
    request: ProgramRequest, program: Program, pk: int, knowledge_of: KnowledgeOf
) -> HttpResponse:
    return _retrain(request, pk, knowledge_of, KeepForm, "scoring/keep.html")


@for_roles(Role.ADMIN)
def protected(
    request: ProgramRequest, program: Program, pk: int, knowledge_of: KnowledgeOf
) -> HttpResponse:
    return _retrain(request, pk, knowledge_of, LetInForm, "scoring/protected.html")


@for_roles(Role.ADMIN, Role.CLINICIAN)
def download(request: ProgramRequest, program: Program, pk: int, name: str) -> HttpResponse:
    found = get_object_or_404(Analysis.objects.finished(), program=program, pk=pk)
    if name not in DOWNLOADS:
        raise Http404
    response = HttpResponse(DOWNLOADS[name].content(found), DOWNLOADS[name].content_type)
    response["Content-Disposition"] = str(content_disposition_header(True, f"analysis-{pk}-{name}"))
    audit.record(
        AnalysisEvent.DOWNLOADED, by=request.user, program=program, subject=found, file=name
    )
    return response


@for_roles(Role.ADMIN)
@require_POST
def delete(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    found = get_object_or_404(Analysis, program=program, pk=pk)
    try:
        delete_analysis(analysis=found, by=request.user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(found)
    messages.success(request, f"{found} was deleted.")
    return redirect("scoring:analyses", program.slug)


def _retrain(
    request: ProgramRequest,
    pk: int,
    knowledge_of: KnowledgeOf,
    form_class: type[TargetsForm | KeepForm | LetInForm],
    template: str,
) -> HttpResponse:
    earlier = get_object_or_404(Analysis.objects.finished(), program=request.program, pk=pk)
    form = form_class(earlier, request.POST or None)
    if form.is_valid() and (
        started := _try_to_start(
            request, form, knowledge_of, cohort=earlier.cohort, workers=earlier.workers
        )
    ):
        return started
    return render(request, template, {"form": form, "analysis": earlier})


def _try_to_start(
    request: ProgramRequest,
    form: RulesForm | TargetsForm | KeepForm | LetInForm,
    knowledge_of: KnowledgeOf,
    **arguments: Any,
) -> HttpResponse | None:
    """Start an analysis and redirect to it, or put the refusal on the form and give None."""
    arguments.setdefault("workers", form.cleaned_data.get("workers"))
    settings = replace(form.settings, knowledge=knowledge_of(request.program))
    try:
        return redirect(start_analysis(by=request.user, settings=settings, **arguments))
    except InputError as error:
        form.add_error(None, str(error))
        return None
