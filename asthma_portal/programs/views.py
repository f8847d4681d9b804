from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from asthma_portal.accounts.invitations import invitation_path
from asthma_portal.errors import InputError
from asthma_portal.pages.navigation import links
from asthma_portal.programs import actions
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.forms import MemberForm, ProgramForm, RolesForm
from asthma_portal.programs.models import Program, Role, User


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
    form = MemberForm(request.POST or None)
    if form.is_valid():
        try:
            user, is_new = actions.add_member(program=program, by=request.user, **form.cleaned_data)
        except InputError as error:
            form.add_error("username", str(error))
        else:
            if is_new:
                return _invite(request, user)
            messages.success(request, f"{user} already had an account, and is now a member.")
            return redirect("programs:members", program.slug)
    context = {
        "form": form,
        "members": User.objects.members_of(program),
        "invitation": request.session.pop("invitation", None),
    }
    return render(request, "programs/members.html", context)


@for_roles(Role.ADMIN)
def member(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    user = get_object_or_404(User.objects.members_of(program), pk=pk)
    data = request.POST if request.method == "POST" else None
    form = RolesForm(data, initial={"roles": list(user.roles_in(program))})
    if form.is_valid():
        try:
            actions.set_roles(program=program, user=user, by=request.user, **form.cleaned_data)
        except InputError as error:
            form.add_error("roles", str(error))
        else:
            return _after_new_roles(request, user)
    context = {"form": form, "member": user, "may_reset": actions.may_reset(user, request.user)}
    return render(request, "programs/member.html", context)


@for_roles(Role.ADMIN)
@require_POST
def reset_sign_in(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    user = get_object_or_404(User.objects.members_of(program), pk=pk)
    actions.reset_sign_in(program=program, user=user, by=request.user)
    return _invite(request, user)


def _invite(request: ProgramRequest, user: User) -> HttpResponse:
    link = request.build_absolute_uri(invitation_path(user))
    request.session["invitation"] = {"name": str(user), "username": user.username, "link": link}
    return redirect("programs:members", request.program.slug)


def _after_new_roles(request: ProgramRequest, user: User) -> HttpResponse:
    stays = user.roles_in(request.program)
    messages.success(request, f"{user} has new roles." if stays else f"{user} is removed.")
    if Role.ADMIN in request.user.roles_in(request.program):
        return redirect("programs:members", request.program.slug)
    return redirect("home")
