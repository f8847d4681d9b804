"""Another program's real IDs, in addresses and forms, do exactly what IDs of nothing do.

Each is also tried by its owner, to whom it must make a difference. So a request that would be
refused whatever its ID proves nothing, and fails here.
"""

import re
from uuid import UUID, uuid4

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.urls import reverse
from django.utils import timezone

from curation.actions import edit_draft, publish
from rules.knowledge.starter import with_starters_attached
from tests.asthma_portal.test_access import ROLES, routes

pytestmark = pytest.mark.untraced
FIRST_ID, NO_SUCH_ID = 7_000_000, 7_999_999
AN_ID = r"\b7\d{6}\b"
WRITE = re.compile(r'(?:INSERT(?: OR IGNORE)? INTO|UPDATE|DELETE FROM) "(?!django_session)(\w+)')

# What the routes under each of these addresses take. The first match counts.
ARGUMENTS = {
    "members/": lambda made: {"pk": made.colleague.pk},
    "jobs/": lambda made: {"pk": made.analysis.job_id},
    "cohorts/extracts/": lambda made: {"pk": made.extract.pk},
    "cohorts/uploads/": lambda made: {"pk": made.upload.pk},
    "cohorts/": lambda made: {"pk": made.cohort.pk},
    "analyses/": lambda made: {"pk": made.analysis.pk, "name": "report.html"},
    "sites/sources/": lambda made: {"pk": made.source.pk},
    "sites/bundles/": lambda made: {"pk": made.bundle.pk},
    "workbench/history/": lambda made: {"version": made.edit.version},
    "workbench/releases/": lambda made: {"number": made.release.number},
    "workbench/analyses/": lambda made: {"analysis": made.analysis.pk, "number": 0},
    "worklist/exports/": lambda made: {"pk": made.export.pk},
    "worklist/": lambda made: {"key": made.entry.patient.key, "pk": made.decision.pk},
    "results/card/": lambda made: {"number": made.release.number},
    "integrations/ehr/": lambda made: {"pk": made.ehr.pk},
    "integrations/tokens/": lambda made: {"pk": made.token.pk},
    "refresh/": lambda made: {"pk": made.refresh.pk},
}
# These number a place in the draft's own analysis, or name a kind of file.
NOT_IDS = re.compile(r"workbench/(features|ranges|rules)/")


def forms(made):
    """Every form that carries an ID: its address, and fields with which it would be accepted."""
    patient, entry = f"worklist/{made.entry.patient.key}/", {"entry": made.entry.pk}
    act, assign = f"{patient}act/", f"assign:{made.colleague.pk}"
    allowed = {"rule": min(made.release.explainer().allowed), "verdict": "unhelpful"}
    analysis, draft = f"analyses/{made.analysis.pk}/", {"version": made.edit.version}
    settings = {"workers": 1, "outcome_months": 12, "seed": 1}
    days = dict.fromkeys(("first_day", "last_day"), timezone.localdate())
    return [
        (act, entry | {"verb": "assign", "owner": made.colleague.pk}),
        (act, entry | {"verb": "correct", "activity_id": made.decision.pk, "note": "Wrong."}),
        (act, entry | {"verb": "done", "item_id": made.plan_item.pk, "done": "on"}),
        (act, entry | {"verb": "unplan", "item_id": made.plan_item.pk}),
        (act, entry | {"verb": "complete", "task_id": made.decision.pk}),
        (f"{patient}advise/", entry | {"verb": "note", "note": "Seen."}),
        (f"{patient}contacts/", entry | {"contacts-guardian": "An aunt"}),
        ("cover/", days | {"away": made.colleague.pk, "covered_by": made.user.pk}),
        (f"{patient}refer/", entry | {"note": "Please call."}),
        (f"{patient}feedback/", entry | allowed),
        ("worklist/several/", {"entries": made.entry.pk, "action": assign}),
        ("worklist/export/", {"worklist": made.worklist.pk}),
        ("members/hand-over/", {"former": made.former.pk, "owner": made.colleague.pk}),
        ("refresh/", {"cohort": made.cohort.pk}),
        ("analyses/new/", settings | {"cohort": made.cohort.pk, "sources": made.source.pk}),
        (f"{analysis}bundle/", {"site": "North", "features_from": made.source.pk}),
        ("workbench/move/", {"to": made.analysis.pk}),
        ("workbench/feedback/", {"close": made.feedback.pk}),
        ("workbench/rules/0/", draft | {"analysis": made.analysis.pk}),
    ]


@pytest.fixture
def programs(full_program):
    """Ours and theirs. IDs have seven digits, so that they can be told from other numbers."""
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM sqlite_sequence")
        for number, model in enumerate(apps.get_models()):
            first = [model._meta.db_table, FIRST_ID + 10_000 * number]
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", first)
    ours, theirs = full_program("asthma"), full_program("other")
    # Edits and releases are numbered within a program, so theirs need numbers that ours lacks.
    who = {"program": theirs.program, "by": theirs.user}
    binning = theirs.analysis.rule_set().binning
    theirs.edit = edit_draft(
        change=lambda draft: with_starters_attached(draft, binning, theirs.analysis.cohort.layout),
        summary="Attached",
        **who,
    )
    theirs.release = publish(note="Again.", **who)
    return ours, theirs


def effect(client, method, address, data=None):
    """The status, where it leads, its templates, and the tables written. Nothing is kept."""
    written = set()

    def note_writes(execute, sql, *rest):
        written.update(WRITE.findall(sql))
        return execute(sql, *rest)

    with transaction.atomic(), connection.execute_wrapper(note_writes):
        response = getattr(client, method)(address, data)
        transaction.set_rollback(True)
    leads_to = re.sub(r"[-\da-f]{36}|\d+", "#", response.get("Location", ""))
    return response.status_code, leads_to, {each.name for each in response.templates}, written


def routes_with_ids():
    """Each route with an example of its address, and the IDs that it takes."""
    for name, converters in routes():
        keys = converters.keys() - {"program"}
        if name in ROLES and keys:
            example = {key: uuid4() if key == "key" else 1 for key in keys}
            address = reverse(name, kwargs=example | {"program": "x"}).removeprefix("/x/")
            if not NOT_IDS.match(address):
                start = next((each for each in ARGUMENTS if address.startswith(each)), None)
                assert start, f"Add {name} to ARGUMENTS."
                yield name, keys, ARGUMENTS[start]


def address_of(name, keys, made, arguments):
    return reverse(
        name, kwargs={key: arguments[key] for key in keys} | {"program": made.program.slug}
    )


def form_at(name, keys, made, arguments):
    """The fields that this route's form has, if they are needed to get as far as its IDs."""
    address = address_of(name, keys, made, arguments).split("/", 2)[2]
    return dict(forms(made)).get(address, {"version": made.edit.version})


def test_ids_in_addresses(programs, client_for, subtests):
    ours, theirs = programs
    clients = {made.program: client_for(made.user) for made in programs}

    def effects(made, arguments, data):
        client, address = clients[made.program], address_of(name, keys, made, arguments)
        return effect(client, "get", address), effect(client, "post", address, data)

    for name, keys, arguments in routes_with_ids():
        own, real = arguments(ours), arguments(theirs)
        ids = frozenset(key for key in keys if own[key] != real[key])
        assert ids, name
        data = form_at(name, keys, theirs, real)
        for swapped in {ids, *(frozenset([key]) for key in ids)}:
            foreign = {key: real[key] for key in swapped}
            nothing = {key: uuid4() if type(real[key]) is UUID else NO_SUCH_ID for key in swapped}
            with subtests.test(name, swapped=sorted(swapped)):
                assert effects(ours, own | foreign, data) == effects(ours, own | nothing, data)
                assert effects(theirs, real, data) != effects(theirs, real | nothing, data)


def test_ids_in_forms(programs, client_for, subtests):
    ours, theirs = programs
    client, tried = client_for(ours.user), set()
    for (address, own), (_, real) in zip(forms(ours), forms(theirs), strict=True):
        for field in (field for field in own if re.search(AN_ID, str(own[field]))):
            tried.add(field)
            values = own[field], real[field], re.sub(AN_ID, str(NO_SUCH_ID), str(own[field]))
            accepted, foreign, nothing = (
                effect(client, "post", f"/asthma/{address}", own | {field: value})
                for value in values
            )
            with subtests.test(address, field=field):
                assert accepted != foreign == nothing
    assert client.get("/asthma/analyses/new/", {"cohort": theirs.cohort.pk}).status_code == 404
    ticked = client.get("/asthma/analyses/new/", {"source": theirs.source.pk})
    assert f'value="{theirs.source.pk}"' not in ticked.text
    assert fields_with_ids(client, ours) - tried == {"source"}, "Add the new field to forms()."


def fields_with_ids(client, made):
    """The names under which any page of the program would send an ID."""
    addresses = [address_of(name, keys, made, take(made)) for name, keys, take in routes_with_ids()]
    addresses += [
        reverse(name, args=[made.program.slug])
        for name, converters in routes()
        if name in ROLES and converters.keys() == {"program"}
    ]
    found = set()
    for address in addresses:
        response = client.get(address)
        if response.get("Content-Type", "").startswith("text/html"):
            controls = re.findall(
                r"<(?:input|button)\b[^>]*>|<select\b.*?</select>", response.text, re.S
            )
            with_ids = (each for each in controls if re.search(rf'value="[^"]*{AN_ID}', each))
            found.update(name for each in with_ids for name in re.findall(r' name="(\w+)"', each))
            found.update(re.findall(rf"[?&;](\w+)={AN_ID}", response.text))
    return found
