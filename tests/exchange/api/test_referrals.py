"""The one write, which is safe to send twice."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

from django.db import connection
from django.db.models import F

from care.actions.enrollments import record_death
from care.models import Activity
from tests.exchange.api.conftest import Api

REFERRALS = Activity.objects.filter(kind="referral")


def test_a_referral_reaches_the_care_managers_once(api, entry_at, manager, client_for, move):
    entry, note = entry_at(900), "<b>Wheezing</b> at night"
    first, again = api.refer(entry, note), api.refer(entry, f"{note}\n")
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())

    client, address = client_for(manager), f"/asthma/worklist/{entry.patient.key}/"
    page = client.get(address).text
    assert "Registry (token)" in page
    assert "&lt;b&gt;Wheezing" in page
    assert "by Registry (token)" in client.get(f"{address}decisions/{first.json()['number']}/").text
    assert address in client.post("/asthma/worklist/", {"search": "wheezing"}, follow=True).text

    REFERRALS.update(at=F("at") - timedelta(8))
    assert api.refer(entry, note).status_code == 200, "It still awaits review."
    move(entry, "rule_out")
    assert api.refer(entry, note).status_code == 201, "Long after, it is another."
    move(entry, "rule_out")
    assert api.refer(entry, note).status_code == 200
    assert api.ask(f"patients/{entry.patient.key}")["status"] == "not_suitable"
    assert api.refer(entry, "Admitted since.").status_code == 201

    move(entry, "claim", "enroll")
    record_death(entry=entry_at(1), by=manager)
    for refused, why in ((entry, "is already enrolled"), (entry_at(1), "has died")):
        assert api.refer(refused).json() == {"status": 409, "detail": f"This patient {why}."}
    assert REFERRALS.count() == 3


def test_referrals_at_the_same_moment_make_one(transactional_db, secret, entry_at):
    entry, together = entry_at(900), Barrier(4)

    def send(_):
        together.wait()
        try:
            return Api(secret).refer(entry).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(send, range(4))) == [200, 200, 200, 201]
    assert REFERRALS.count() == 1
