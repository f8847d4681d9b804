"""The Delete button of a cohort's page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.actions.cohorts import delete_cohort_everywhere
from cohorts.models import Cohort


@for_roles(Role.ADMIN)
@require_POST
def delete(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    cohort = get_object_or_404(Cohort, program=program, pk=pk)
    try:
        delete_cohort_everywhere(cohort=cohort, by=request.user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(cohort)
    messages.success(request, f"{cohort.name} is deleted.")
    return redirect("cohorts:list", program.slug)
