import pytest
from django.core.exceptions import PermissionDenied
from django.test import Client

from asthma_portal.audit.models import AuditEvent
from asthma_portal.programs import actions
from asthma_portal.programs.models import Program, Role, User

NEW_PASSWORD = {"password1": "seven blue herons", "password2": "seven blue herons"}


def add(client, username, *roles):
    form = {"username": username, "name": "", "roles": roles}
    return client.post("/asthma/members/", form, follow=True)


def choose_password(link, passwords=NEW_PASSWORD):
    client = Client()
    form_page = client.get(link, follow=True)
    return client.post(form_page.request["PATH_INFO"], passwords, follow=True)


def test_a_new_member_chooses_a_password_from_a_link_that_works_once(admin, client_for, program):
    client = client_for(admin)
    link = add(client, "New.Member", "clinician").context["invitation"]["link"]

    assert choose_password(link).context["user"].username == "new.member"
    assert User.objects.named("new.member").roles_in(program) == {Role.CLINICIAN}
    assert "no longer works" in Client().get(link, follow=True).text
    assert link not in client.get("/asthma/members/").text


@pytest.mark.parametrize(
    "password", ["short one", "123456789012345", "password1234", "new.member12"]
)
def test_a_weak_password_is_refused(admin, client_for, password):
    link = add(client_for(admin), "new.member", "clinician").context["invitation"]["link"]
    assert choose_password(link, dict.fromkeys(NEW_PASSWORD, password)).context["form"].errors
    assert not User.objects.named("new.member").has_usable_password()


def test_adding_an_existing_account_gives_no_way_into_it(admin, member, client_for, program):
    known = member("known")
    assert add(client_for(admin), "KNOWN", "care_manager").context["invitation"] is None
    assert known.roles_in(program) == {Role.CARE_MANAGER}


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
    assert choose_password(response.context["invitation"]["link"]).context["user"] == clinician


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
