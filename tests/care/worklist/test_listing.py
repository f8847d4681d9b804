"""The arrays that answer a query, against a plain reading of each line."""

import random
from datetime import timedelta

from django.utils import timezone

from care.models import Enrollment
from care.workflow import Status
from care.worklist.listing import SORTS, Query, View, WorklistSearch, entries_by_key


def owner_of(entry):
    work = entry.enrollment
    is_open = work.due or work.status not in ("declined", "not_suitable", "discharged")
    return None if str(work.owner) == "clinician" and is_open else work.owner


def status_of(entry):
    return entry.enrollment.status if entry.enrollment.listed_at or entry.rank <= 100 else None


def is_in(view, entry, user):
    work, today = entry.enrollment, timezone.localdate()
    flagged = entry.rank is not None and entry.rank <= 100
    return {
        "flagged": flagged or work.referred,
        "new": work.status == "to_review" and (flagged or work.listed_at is not None),
        "mine": owner_of(entry) == user
        and work.status not in ("declined", "not_suitable", "discharged"),
        "due": any(step.due <= today for step in work.steps) and owner_of(entry) in (user, None),
        "enrolled": work.status == "enrolled",
        "everyone": True,
    }[view]


def sort_value(name, entry):
    work = entry.enrollment
    return {
        "rank": entry.rank,
        "name": entry.name.lower(),
        "status": Status.values.index(work.status) or None,
        "owner": owner_of(entry) and str(owner_of(entry)),
        "due": min((step.due for step in work.steps), default=None),
    }[name]


def answered(query, entries, user):
    text = {
        e.pk: " ".join([e.patient.record_number, *dict(e.details).values()]).lower()
        for e in entries
    }
    found = [
        entry
        for entry in entries
        if all(word in text[entry.pk] for word in query.search.lower().split())
        and (query.search or is_in(query.view, entry, user))
        and query.status in ("", status_of(entry))
        and query.owner in ("", str(getattr(owner_of(entry), "pk", "nobody")))
        and (not query.groups or (entry.rank and dict(entry.details)["Clinic"] == "North"))
    ]
    value = {entry.pk: sort_value(query.sort.removeprefix("-"), entry) for entry in found}
    filled = [key for key in value if value[key] is not None]
    filled.sort(key=value.get, reverse=query.sort.startswith("-"))
    return filled + [key for key in value if value[key] is None]


def test_any_query_agrees_with_reading_every_line(worklist, manager, colleague, clinician):
    rng = random.Random(0)
    for entry in worklist.entries.filter(rank__in=rng.sample(range(1, 200), 80)):
        status = rng.choice(Status.values)
        Enrollment.objects.create(
            program=worklist.program,
            patient_id=entry.patient_id,
            listed_at=timezone.now(),
            status=status,
            place=entry.rank if status == "enrolled" else None,
            owner=rng.choice([manager, colleague, clinician, None]),
            referred=rng.random() < 0.2,
            referral_due=rng.choice([None, None, timezone.localdate() - timedelta(1)]),
            due=rng.choice([None, timezone.localdate() + timedelta(rng.randint(-2, 2))]),
        )
    entries = entries_by_key(list(worklist.entries.order_by("rank").values_list("pk", flat=True)))
    listing = WorklistSearch(worklist, manager)
    assert worklist.groups == [["Clinic", ["East", "North", "South"]]]
    assert listing.counts() == {view: len(answered(Query(view), entries, manager)) for view in View}
    for _ in range(100):
        query = Query(
            view=rng.choice(View.values),
            search=rng.choice(["", "", "", "001", "SOUTH 00 patient"]),
            status=rng.choice(["", "", "", *Status.values[:3]]),
            owner=rng.choice(["", "", "nobody", str(colleague.pk)]),
            groups=rng.choice([[], [], ["0.1"]]),
            sort=rng.choice(["", "-"]) + rng.choice(SORTS),
        )
        assert listing.keys(query) == answered(query, entries, manager), query
