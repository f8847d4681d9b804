"""A form that is sent twice acts once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from copy import deepcopy
from functools import partial
from urllib.parse import urljoin

import pytest
import requests
from django.db import connection
from django.test import Client
from django.utils import timezone

from asthma_portal.administration import actions
from asthma_portal.audit.models import AuditEvent
from asthma_portal.pages.models import Submission
from asthma_portal.programs.models import Program, User
from tests.fixtures.installations import Installation, next_address
from tests.fixtures.programs import PASSWORD

NEW = "/programs/new/"
FORM = {"name": "COPD", "outcome_words": "a stay", "capacity": 10, "csrfmiddlewaretoken": "one"}


@pytest.fixture
def root(client_for):
    return client_for(User.objects.create_superuser("root"))


def second_tab(client):
    duplicate = Client()
    duplicate.cookies = deepcopy(client.cookies)
    return duplicate


@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}], ids=["plain", "htmx"])
def test_duplicates_that_arrive_together_get_one_answer(
    transactional_db, root, monkeypatch, headers
):
    create, together = actions.create_program, threading.Barrier(2)

    def create_once_the_duplicate_waits(**arguments):
        for _ in range(400):
            if not Submission.objects.filter(awaited=True).exists():
                time.sleep(0.05)
        create(**arguments)

    def post(client):
        together.wait()
        try:
            return client.post(NEW, FORM, headers=headers)["Location"]
        finally:
            connection.close()

    monkeypatch.setattr(actions, "create_program", create_once_the_duplicate_waits)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(post, [root, second_tab(root)])) == ["/copd/", "/copd/"]
    assert Program.objects.count() == 1


SIGN_IN = """
from django.test import Client
client = Client()
client.force_login(User.objects.get())
print(client.cookies["sessionid"].value)
"""


@pytest.mark.untraced
def test_duplicates_at_two_servers_on_postgresql_make_one_program(tmp_path, postgresql_url):
    portal = Installation(tmp_path, DATABASE_URL=postgresql_url)
    with ExitStack() as running:
        serve = partial(portal.started, "serve", "--port=0", "--no-workers")
        servers = [urljoin(next_address(running.enter_context(serve())), NEW) for _ in range(2)]
        cookies = {"sessionid": portal.evaluate(SIGN_IN).strip(), "csrftoken": "t" * 32}
        pool = running.enter_context(ThreadPoolExecutor(4))
        for number in range(5):
            form = FORM | {"name": f"p{number}", "csrfmiddlewaretoken": cookies["csrftoken"]}
            post = partial(requests.post, data=form, cookies=cookies, allow_redirects=False)
            answers = pool.map(post, servers * 2)
            assert [answer.headers["Location"] for answer in answers] == [f"/p{number}/"] * 4
    assert portal.evaluate("print(Program.objects.count())").strip() == "5"


def test_a_late_duplicate_acts_once_and_a_repeat_acts_again(root):
    assert [root.post(NEW, FORM)["Location"] for _ in range(2)] == ["/copd/", "/copd/"]
    assert root.post(NEW, FORM | {"csrfmiddlewaretoken": "a new page"})["Location"] == "/copd-2/"
    Submission.objects.update(expires_at=timezone.now())
    assert root.post(NEW, FORM)["Location"] == "/copd-3/"
    assert Submission.objects.count() == 1


def test_a_post_is_no_duplicate_once_another_has_come_between(admin, client_for):
    client = client_for(admin)
    for capacity in (10, 20, 10):
        client.post("/asthma/settings/", FORM | {"capacity": capacity})
        assert Program.objects.get().capacity == capacity


def test_an_answered_htmx_post_may_be_repeated_at_once(root):
    for _ in range(2):
        root.post(NEW, FORM, headers={"HX-Request": "true"})
    assert Program.objects.count() == 2
    assert not Submission.objects.exists()


def test_a_post_that_failed_may_be_tried_again(root, monkeypatch):
    root.raise_request_exception = False
    with monkeypatch.context() as broken:
        broken.setattr(actions, "create_program", None)
        assert root.post(NEW, FORM).status_code == 500
    assert root.post(NEW, FORM)["Location"] == "/copd/"


def test_a_duplicate_gets_the_message_that_an_abandoned_page_took(admin, client_for, program):
    client = client_for(admin)
    for _ in range(2):
        page = client.post("/asthma/settings/", FORM)["Location"]
        assert "settings are saved" in client.get(page).text
    assert AuditEvent.objects.count() == 1


def test_a_duplicate_gets_the_cookies_of_an_answer_that_never_arrived(admin, client_for):
    new = dict.fromkeys(["password1", "password2"], "seven blue herons")
    form = {"oldpassword": PASSWORD, "csrfmiddlewaretoken": "one", **new}
    first = client_for(admin)
    duplicate = second_tab(first)
    for client in (first, duplicate):
        client.post("/accounts/password/change/", form)
    assert duplicate.get("/asthma/members/").status_code == 200
