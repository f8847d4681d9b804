import re

import pytest
from django.core.exceptions import PermissionDenied
from django.test import Client

from asthma_portal.administration import actions
from asthma_portal.audit.models import AuditEvent
from asthma_portal.programs.models import Program, Role, User

NEW_PASSWORD = {"password1": "seven blue herons", "password2": "seven blue herons"}


def add(client, username, *roles, **more):
    form = {"username": username, "name": "", "roles": roles, **more}
    return client.post("/asthma/members/", form, follow=True)


def invitation(response):
    return re.search(r'id="invitation".* value="(.*)"', response.text)[1]


def open_form(client, address):
    """The form's values as its page shows them, ready to be posted."""
    return {field.name: field.value() for field in client.get(address).context["form"]}


def choose_password(link, passwords=NEW_PASSWORD):
    client = Client()
    form_page = client.get(link, follow=True)
    return client.post(form_page.request["PATH_INFO"], passwords, follow=True)


def test_a_new_member_chooses_a_password_from_a_link_that_works_once(admin, client_for, program):
    client = client_for(admin)
    link = invitation(add(client, "New.Member", "clinician"))

    assert choose_password(link).context["user"].username == "new.member"
    assert User.objects.named("new.member").roles_in(program) == {Role.CLINICIAN}
    assert "no longer works" in Client().get(link, follow=True).text
    assert link not in client.get("/asthma/members/").text


@pytest.mark.parametrize(
    "password", ["short one", "123456789012345", "password1234", "new.member12"]
)
def test_a_weak_password_is_refused(admin, client_for, password):
    link = invitation(add(client_for(admin), "new.member", "clinician"))
    assert choose_password(link, dict.fromkeys(NEW_PASSWORD, password)).context["form"].errors
    assert not User.objects.named("new.member").has_usable_password()


def test_an_existing_account_is_added_only_after_asking_and_with_no_way_in(
    admin, member, client_for, program
):
    known, client = member("known"), client_for(admin)
    for answer in ({}, {"existing": "another"}):
        assert "known is taken" in add(client, "KNOWN", "care_manager", **answer).text
        assert not known.roles_in(program)
    assert 'id="invitation"' not in add(client, "KNOWN", "care_manager", existing="known").text
    assert known.roles_in(program) == {Role.CARE_MANAGER}


def test_a_removed_members_username_is_asked_about_too(admin, clinician, client_for, program):
    actions.set_roles(program=program, user=clinician, roles=[], by=admin)
    assert "clinician is taken" in add(client_for(admin), "clinician", "admin").text


def test_one_admin_corrects_a_name_while_another_adds_a_role(admin, clinician, client_for, program):
    client, address = client_for(admin), f"/asthma/members/{clinician.pk}/"
    form = open_form(client, address)
    client.post(address, form | {"name": "Dr. Example"})
    client.post(address, form | {"roles": ["clinician", "admin"]})
    assert str(User.objects.named("clinician")) == "Dr. Example"
    assert clinician.roles_in(program) == {Role.CLINICIAN, Role.ADMIN}
    assert AuditEvent.objects.of_members(program).filter(details__now="Dr. Example").exists()


def test_adding_a_member_again_does_not_replace_their_roles(admin, clinician, client_for, program):
    assert "already a member" in add(client_for(admin), "clinician", "care_manager").text
    assert clinician.roles_in(program) == {Role.CLINICIAN}


def test_a_removed_member_loses_the_program_at_once(admin, clinician, client_for):
    theirs = client_for(clinician)
    client_for(admin).post(f"/asthma/members/{clinician.pk}/", {"csrfmiddlewaretoken": ""})
    assert theirs.get("/asthma/").status_code == 404
    assert AuditEvent.objects.first().details == {"member": "clinician", "roles": []}


def test_the_last_admin_cannot_step_down(admin, client_for, program):
    response = client_for(admin).post(f"/asthma/members/{admin.pk}/", {"roles": ["clinician"]})
    assert "needs an admin" in response.text
    assert admin.roles_in(program) == {Role.ADMIN}


def test_a_reset_ends_sessions_and_voids_the_password(admin, clinician, client_for):
    theirs = client_for(clinician)
    response = client_for(admin).post(f"/asthma/members/{clinician.pk}/reset/", follow=True)
    assert theirs.get("/asthma/").url.startswith("/accounts/login/")
    assert choose_password(invitation(response)).context["user"] == clinician


def test_a_reset_is_no_way_into_another_program_or_a_superuser(admin, member, program):
    other = member("other", Role.ADMIN, program=Program.objects.create(name="B", slug="b"))
    for user in (other, User.objects.create_superuser("root", password="a long password")):
        actions.set_roles(program=program, user=user, roles=[Role.CLINICIAN], by=admin)
        with pytest.raises(PermissionDenied):
            actions.reset_sign_in(program=program, user=user, by=admin)


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("COPD care", "copd-care"),
        ("Asthma", "asthma-2"),
        ("Accounts", "accounts-2"),
        ("喘息", "program"),
    ],
)
def test_a_new_program_gets_a_free_address(program, client_for, name, slug):
    root = User.objects.create_superuser("root")
    form = {"name": name, "outcome_words": "a stay", "capacity": 10}
    assert client_for(root).post("/programs/new/", form).url == f"/{slug}/"
    assert root.roles_in(Program.objects.get(slug=slug)) == {Role.ADMIN}


def test_changed_settings_are_saved_and_audited(admin, client_for, program):
    form = {"name": program.name, "outcome_words": program.outcome_words, "capacity": 40}
    client_for(admin).post("/asthma/settings/", form)
    assert Program.objects.get().capacity == 40
    assert AuditEvent.objects.first().details == {"capacity": 40}


def test_settings_keep_a_colleagues_edit_even_through_a_typo(admin, client_for):
    client, address = client_for(admin), "/asthma/settings/"
    form = open_form(client, address)
    client.post(address, form | {"name": "Renamed"})
    refused = client.post(address, form | {"capacity": 10**30}).context["form"]
    assert list(refused.errors) == ["capacity"]
    client.post(address, {field.name: field.value() for field in refused} | {"capacity": 40})
    assert Program.objects.values_list("name", "capacity").get() == ("Renamed", 40)


def test_an_unused_invitation_ends_with_the_last_role(admin, program, client_for):
    link = invitation(add(client_for(admin), "new", Role.CLINICIAN))
    who = {"program": program, "user": User.objects.named("new"), "by": admin}
    actions.set_roles(roles=[Role.CARE_MANAGER], **who)
    assert "roles: Care manager" in AuditEvent.objects.latest("pk").details_in_words
    assert 'name="password1"' in Client().get(link, follow=True).text
    actions.set_roles(roles=[], **who)
    assert 'name="password1"' not in Client().get(link, follow=True).text
