"""A card, a patient and the whole worklist, as other systems get them, with 190,000 patients.

Requests go through Django's test client on SQLite: token or JWT, rate, audit and JSON, no network.
"""

import random
from collections.abc import Callable, Iterator
from functools import partial
from statistics import quantiles
from typing import TYPE_CHECKING, Any

from asthma_portal.process import installation
from benchmarks.drivers.stand_in_ehr import StandInEhr, patient_view
from benchmarks.figures import Figure, seconds

if TYPE_CHECKING:
    from django.test import Client

    from benchmarks.drivers.worklist_program import BusyProgram

PATIENTS = 190_000
REQUESTS = 200
SERVICE = "/cds-services/benchmark"


def measure() -> Iterator[Figure]:
    installation.prepare()
    from benchmarks.drivers.worklist_program import BusyProgram

    program = BusyProgram(PATIENTS)
    program.refresh(program.imported(program.export_of(PATIENTS)))
    program.fill_the_places()
    yield from figures_of(program)


def figures_of(program: "BusyProgram") -> Iterator[Figure]:
    from django.test import Client

    from care.workflow import Status
    from cohorts.models import Patient
    from exchange.actions import make_token

    _, secret = make_token(program=program.program, name="Benchmark", by=program.admin)
    client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {secret}"})
    ehr, worklist, rng = StandInEhr(), program.worklist, random.Random(0)
    ehr.register(program.program, program.admin)
    ids = {id: f"fhir-{id}" for id in Patient.objects.keys(program.program)}
    Patient.objects.set_fhir_ids(program.program, ids)
    living = worklist.entries.exclude(patient__enrollment__status=Status.DIED).order_by("rank")
    everyone = list(living.values_list("patient__key", "patient__record_number"))
    flagged = rng.sample(everyone[: living.filter(rank__lte=worklist.flagged).count()], REQUESTS)

    def card(id: str, headers: dict[str, str]) -> None:
        call = patient_view(ids[id])
        answer = client.post(SERVICE, call, "application/json", secure=True, headers=headers)
        assert answer.json()["cards"]

    get, audience = partial(_get, client), f"https://localhost{SERVICE}"
    requests = {
        "A card": [partial(card, id, ehr.headers(audience)) for _, id in flagged],
        "A flagged patient": [partial(get, f"/api/v1/patients/{key}") for key, _ in flagged],
        "Any patient, by their ID": [
            partial(get, f"/api/v1/patients?patient_id={id}")
            for _, id in rng.sample(everyone, REQUESTS)
        ],
        "A RiskAssessment": [partial(get, f"/fhir/RiskAssessment/{key}") for key, _ in flagged],
    }
    for name, each in requests.items():
        yield Figure(f"{name}, p95", _p95(each), "ms", at_most=50)
    for when in ("first", "second"):
        before = _database_bytes()
        taken = seconds(partial(_page_through, client, worklist.size))
        yield Figure(f"Paging through {worklist.size:,}, the {when} time", taken, "s", at_most=30)
        yield Figure("  which the audit log keeps in", (_database_bytes() - before) / 1e3, "kB")


def _get(client: "Client", address: str) -> Any:
    response = client.get(address, secure=True)
    assert response.status_code == 200
    return response.json()


def _p95(requests: list[Callable[[], object]]) -> float:
    """The first request loads the files, and is left out."""
    taken = [1000 * seconds(request) for request in requests]
    return quantiles(taken[1:], n=20, method="inclusive")[-1]


def _page_through(client: "Client", patients: int) -> None:
    keys, address = [], "/api/v1/worklist"
    while address:
        page = _get(client, address)
        keys += [line["key"] for line in page["items"]]
        address = page["next"]
    assert len(keys) == len(set(keys)) == patients


def _database_bytes() -> int:
    from django.db import connection

    used = "SELECT (page_count - freelist_count) * page_size"
    with connection.cursor() as cursor:
        cursor.execute(f"{used} FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
        return int(cursor.fetchone()[0])
