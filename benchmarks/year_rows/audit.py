"""The audit page with 2.2 million lines."""

import random
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from uuid import uuid4

from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from asthma_portal.audit.models import AuditEvent, MemberLine
from asthma_portal.programs.models import Membership, Program, Role, User
from benchmarks.figures import Figure, seconds
from cohorts.models import Patient

LINES = 2_200_000
PATIENTS, MEMBERS = 20_000, 50
LOG = "/audited/audit/"
INSERT = (
    "INSERT INTO audit_auditevent (at, program_id, by_id, event, label, subject, patient, details) "
    "VALUES (%s, %s, %s, %s, %s, %s, %s, %s)"
)


def audit_rows(lines: int = LINES) -> Iterator[Figure]:
    client = Client(SERVER_NAME="localhost")
    client.force_login(_years_of_lines(lines))
    long_ago = timezone.localdate() - timedelta(days=300)
    pages = {
        "the newest": partial(client.get, LOG),
        "the oldest": partial(client.get, LOG, {"before": AuditEvent.objects.last().pk + 60}),
        "a patient's": partial(client.post, LOG, {"patient": "7"}, follow=True),
        "a member's": partial(client.post, LOG, {"member": "member7"}, follow=True),
        "a day's": partial(client.post, LOG, {"since": long_ago, "until": long_ago}, follow=True),
    }
    for name, page in pages.items():
        assert b"Viewed a patient" in page().content
        yield Figure(f"Audit log: {name} lines", 1000 * seconds(page, 3), "ms", at_most=100)
    absent = partial(client.post, LOG, {"words": "nowhere"}, follow=True)
    yield Figure("Audit log: words that no line has, so that all are read", seconds(absent), "s")


@transaction.atomic
def _years_of_lines(lines: int) -> User:
    """A year of views, notes and sign-ins. Returns the program's admin."""
    rng, program = random.Random(0), Program.objects.create(name="Audited", slug="audited")
    members = [User.objects.create(username=f"member{n}") for n in range(MEMBERS)]
    Membership.objects.create(program=program, user=members[0], role=Role.ADMIN)
    keys = [uuid4() for _ in range(PATIENTS)]
    Patient.objects.bulk_create(
        Patient(program=program, key=key, record_number=str(n)) for n, key in enumerate(keys)
    )
    step = timedelta(days=365) / lines
    start = timezone.now().replace(tzinfo=None) - lines * step

    def line(number: int) -> tuple[object, ...]:
        at, by, patient = str(start + number * step), rng.choice(members).pk, rng.choice(keys).hex
        if number % 50 == 0:
            return at, None, by, "accounts.signed_in", "Signed in", "", None, "{}"
        if number % 5 == 0:
            return (
                at,
                program.pk,
                by,
                "care.note",
                "Added a note",
                f"activity {number}",
                patient,
                "{}",
            )
        return at, program.pk, by, "care.patient_viewed", "Viewed a patient", "", patient, "{}"

    with connection.cursor() as cursor:
        cursor.executemany(INSERT, map(line, range(lines)))
    sign_ins = AuditEvent.objects.filter(program=None).values_list("pk", flat=True)
    MemberLine.objects.bulk_create(MemberLine(event_id=pk, program=program) for pk in sign_ins)
    return members[0]
