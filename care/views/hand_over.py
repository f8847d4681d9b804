"""Giving a former care manager's patients to another. It counts patients, and names none."""

from collections import Counter

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from asthma_portal.errors import InputError
from asthma_portal.plurals import count_of
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role, User
from care.actions import enrollments
from care.forms import HandOverForm, errors_as_text, managers_of
from care.models import Enrollment, Task


@for_roles(Role.ADMIN, Role.CARE_MANAGER)
def hand_over(request: ProgramRequest, program: Program) -> HttpResponse:
    """Show and hand over former managers' caseloads. If there are none, redirect onward."""
    if request.method == "POST":
        try:
            messages.success(request, _hand_over(request))
        except InputError as refusal:
            messages.error(request, str(refusal))
        return redirect("hand_over", program.slug)
    onward = "programs:members" if Role.ADMIN in request.roles else "care:worklist"
    if caseloads := _caseloads(program):
        context = {"caseloads": caseloads, "managers": managers_of(program), "onward": onward}
        return render(request, "care/hand_over.html", context)
    return redirect(onward, program.slug)


def _hand_over(request: ProgramRequest) -> str:
    form = HandOverForm(request.POST, request.program)
    if not form.is_valid():
        raise InputError(errors_as_text(form))
    count = enrollments.hand_over(program=request.program, by=request.user, **form.cleaned_data)
    return f"{count_of(count, 'patient')} handed over to {form.cleaned_data['owner']}."


def _caseloads(program: Program) -> list[tuple[User, int, int]]:
    """Each former care manager, how many patients they have, and how many of those are due."""
    owned = Enrollment.objects.to_hand_over(program.pk).values_list("owner", "pk")
    tasks = Task.objects.to_hand_over(program.pk).values_list("owner", "enrollment")
    patients = Counter(owner for owner, _ in {*owned, *tasks})
    due = Counter(owner for owner, _ in set(tasks.filter(due__lte=timezone.localdate())))
    return [(User.objects.get(pk=owner), patients[owner], due[owner]) for owner in sorted(patients)]
