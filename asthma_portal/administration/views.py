"""The list of programs, and each one's settings and members."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from asthma_portal.accounts.invitations import invitation_path
from asthma_portal.administration import actions
from asthma_portal.administration.forms import MemberForm, NewMemberForm, ProgramForm
from asthma_portal.errors import InputError
from asthma_portal.pages.navigation import links
from asthma_portal.programs.access import ProgramRequest, View, for_roles
from asthma_portal.programs.models import Program, Role, User


def one_post_at_a_time(view: View) -> View:
    """Hold the program's lock from reading what is stored until the merged edit is written."""

    @wraps(view)
    def locking(request: ProgramRequest, program: Program, **kwargs: Any) -> HttpResponseBase:
        if request.method != "POST":
            return view(request, program, **kwargs)
        with transaction.atomic():
            return view(request, program.locked(), **kwargs)

    return locking


def home(request: ProgramRequest) -> HttpResponse:
    programs = Program.objects.filter(memberships__user=request.user).distinct()
    if len(programs) == 1 and "all" not in request.GET:
        return redirect("programs:home", programs[0].slug)
    return render(request, "programs/list.html", {"programs": programs})


def new_program(request: ProgramRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Only the installation's first admin can create a program.")
    form = ProgramForm(request.POST or None)
    if form.is_valid():
        actions.create_program(program=form.new_program(), by=request.user)
        return redirect("programs:home", form.instance.slug)
    return render(request, "programs/new.html", {"form": form})


@for_roles(*Role)
def program_home(request: ProgramRequest, program: Program) -> HttpResponse:
    return redirect(links(program, request.roles)[0].url)


@for_roles(Role.ADMIN)
@one_post_at_a_time
def settings(request: ProgramRequest, program: Program) -> HttpResponse:
    # A form changes its instance even when it is invalid, and the masthead shows `program`.
    form = ProgramForm(request.POST or None, instance=Program.objects.get(pk=program.pk))
    if form.is_valid():
        actions.change_program(program=form.instance, fields=form.changed_data, by=request.user)
        messages.success(request, "The settings are saved.")
        return redirect("programs:settings", program.slug)
    return render(request, "programs/settings.html", {"form": form})


@for_roles(Role.ADMIN)
def members(request: ProgramRequest, program: Program) -> HttpResponse:
    form, namesake = NewMemberForm(request.POST or None), None
    if form.is_valid():
        try:
            return _add(request, form)
        except actions.UsernameTaken as taken:
            namesake = taken.user
        except InputError as error:
            form.add_error("username", str(error))
    context = {"form": form, "namesake": namesake, "members": User.objects.members_of(program)}
    return render(request, "programs/members.html", context)


def _add(request: ProgramRequest, form: NewMemberForm) -> HttpResponse:
    """Add a member, once the admin has confirmed a username that is taken.

    The admin's yes names the account, so it does not carry over to another username.
    """
    existing = request.POST.get("existing", "").lower() == form.cleaned_data["username"].lower()
    user, is_new = actions.add_member(
        program=request.program, existing=existing, by=request.user, **form.cleaned_data
    )
    if is_new:
        return _invite(request, user)
    messages.success(request, f"{user} already had an account, and is now a member.")
    return redirect("programs:members", request.program.slug)


@for_roles(Role.ADMIN)
@one_post_at_a_time
def member(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    user = get_object_or_404(User.objects.members_of(program), pk=pk)
    stored = {"name": user.get_full_name(), "roles": list(user.roles_in(program))}
    form = MemberForm(request.POST if request.method == "POST" else None, initial=stored)
    if form.is_valid():
        try:
            return _save_member(request, user, form)
        except InputError as error:
            form.add_error("roles", str(error))
    context = {"form": form, "member": user, "may_reset": actions.may_reset(user, request.user)}
    return render(request, "programs/member.html", context)


@transaction.atomic
def _save_member(request: ProgramRequest, user: User, form: MemberForm) -> HttpResponse:
    program, by, new = request.program, request.user, form.cleaned_data
    if "name" in form.changed_data:
        actions.rename_member(program=program, user=user, name=new["name"], by=by)
    if "roles" in form.changed_data:
        actions.set_roles(program=program, user=user, roles=new["roles"], by=by)
    messages.success(request, f"{user} is saved." if new["roles"] else f"{user} is removed.")
    if Role.ADMIN in by.roles_in(program):
        return redirect("hand_over", program.slug)
    return redirect("home")


@for_roles(Role.ADMIN)
@require_POST
def reset_sign_in(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    user = get_object_or_404(User.objects.members_of(program), pk=pk)
    actions.reset_sign_in(program=program, user=user, by=request.user)
    return _invite(request, user)


def _invite(request: ProgramRequest, user: User) -> HttpResponse:
    link = request.build_absolute_uri(invitation_path(user))
    context = {"member": user, "link": link}
    messages.info(request, render_to_string("programs/_invitation.html", context))
    return redirect("programs:members", request.program.slug)
