import pytest
from django.test import Client

from exchange.actions import make_token
from tests.care.building.test_events import feed, undo  # noqa: F401
from tests.care.conftest import entry_at, move, next_year, refresh_with, worklist  # noqa: F401


class Api(Client):
    """A caller with a token. Addresses are under /api/v1/."""

    def __init__(self, secret):
        super().__init__(headers={"Authorization": f"Bearer {secret}"})

    def ask(self, address, status=200, /, **query):
        response = self.get(f"/api/v1/{address}", query)
        assert response.status_code == status, response.text
        return response.json()

    def refer(self, entry, note="Two visits this month."):
        address = f"/api/v1/patients/{entry.patient.key}/referrals"
        return self.post(address, {"note": note}, "application/json")

    def rest_of(self, page):
        """The items of this page and of all that follow."""
        following = self.rest_of(self.get(page["next"]).json()) if page["next"] else []
        return page["items"] + following


@pytest.fixture
def secret(program, admin):
    return make_token(program=program, name="Registry", by=admin)[1]


@pytest.fixture
def api(secret):
    return Api(secret)
