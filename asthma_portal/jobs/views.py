"""The list of jobs, and each job's progress."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRefresh

from asthma_portal.jobs import actions
from asthma_portal.jobs.models import Job, unserved_queues
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role

JOBS_PER_PAGE = 25


@for_roles(Role.ADMIN)
@vary_on_headers("HX-Request")
def job_list(request: ProgramRequest, program: Program) -> HttpResponse:
    jobs = Job.objects.filter(program=program).select_related("by", "refusal")
    page = Paginator(jobs, JOBS_PER_PAGE).get_page(request.GET.get("page"))
    polls = any(job.is_active for job in page)
    context = {"page": page, "unserved": unserved_queues(), "polls": polls}
    return render(request, "jobs/_list.html" if request.htmx else "jobs/list.html", context)


@for_roles(*Role)
def job_detail(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    """A job's progress. When the job ends, the page that was polling it loads again."""
    job = get_object_or_404(Job, program=program, pk=pk)
    if not request.htmx:
        return render(request, "jobs/detail.html", {"job": job})
    if "badge" in request.GET:
        return render(request, "jobs/_badge.html", {"job": job})
    if job.is_active:
        return render(request, "jobs/_status.html", {"job": job})
    return HttpResponseClientRefresh()


@for_roles(*Role)
@require_POST
def cancel(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    actions.cancel(job=get_object_or_404(Job, program=program, pk=pk), by=request.user)
    return _back(request, pk)


@for_roles(*Role)
@require_POST
def retry(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    actions.retry(job=get_object_or_404(Job, program=program, pk=pk), by=request.user)
    return _back(request, pk)


def _back(request: ProgramRequest, pk: int) -> HttpResponse:
    if request.htmx:
        return HttpResponseClientRefresh()
    return redirect("jobs:detail", request.program.slug, pk)
