"""Who covers for whom, and when."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.actions import covers
from care.forms import CoverForm, sent_key
from care.models import Cover


@for_roles(Role.CARE_MANAGER)
def cover(request: ProgramRequest, program: Program) -> HttpResponse:
    form = CoverForm(request.POST or None, program)
    if form.is_valid():
        try:
            arranged = covers.arrange_cover(program=program, by=request.user, **form.cleaned_data)
        except InputError as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"{arranged}.")
            return redirect("care:cover", program.slug)
    coming = Cover.objects.filter(program=program, last_day__gte=timezone.localdate())
    context = {"form": form, "covers": coming.select_related("away", "covered_by")}
    return render(request, "care/cover.html", context)


@for_roles(Role.CARE_MANAGER)
@require_POST
def end_cover(request: ProgramRequest, program: Program) -> HttpResponse:
    covers.end_cover(program=program, cover_id=sent_key(request.POST, "cover"), by=request.user)
    messages.success(request, "The cover has ended.")
    return redirect("care:cover", program.slug)
