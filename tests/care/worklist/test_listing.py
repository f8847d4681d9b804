"""The arrays that answer a query, against a plain reading of each line."""

import random
from datetime import timedelta

from django.utils import timezone

from care.actions.flagging import add_exclusion
from care.models import Activity, Cover, Enrollment, Event, Task, Worklist
from care.workflow import OPEN, Status
from care.worklist.listing import SORTS, Query, View, WorklistSearch, entries_by_key
from rules.items import Item
from scoring.worklist.flagging import Exclusion
from tests.examples import example_frame

VALUES = example_frame().query("year == 2024").set_index("patient_id").to_dict("index")
FACETS = {
    ("age", "Under 18"): lambda own: own["age"] < 18,
    ("age", "5 to 11"): lambda own: 5 <= own["age"] <= 11,
    ("age", "65 or older"): lambda own: own["age"] >= 65,
    ("payer", "Self-paid"): lambda own: own["insurance"] == "Self-paid",
    ("check", "Smokes"): lambda own: own["smoker"] == 1,
    ("check", "An urgent check"): lambda own: own["bmi"] > 37,
    ("check", "At least one check"): lambda own: own["smoker"] == 1 or own["bmi"] > 37,
}
KINDS = ("death", "stay", "ed_visit", "steroid_course")
MINE = ("manager", "away")


def values_of(entry):
    return VALUES[entry.patient.record_number]


def is_excluded(entry):
    return values_of(entry)["missed_appointments"] > 1


def owner_of(entry):
    """The clinician stands for a former care manager."""
    work = entry.enrollment
    is_open = work.status in OPEN or any(task.owner == work.owner for task in work.steps)
    return None if str(work.owner) == "clinician" and is_open else work.owner


def is_offered(entry):
    added = values_of(entry)["bmi"] > 37 or entry.enrollment.brought_back
    return entry.rank <= 100 or entry.enrollment.referred or (added and not is_excluded(entry))


def status_of(entry):
    work = entry.enrollment
    if is_excluded(entry) and work.status == "to_review" and not work.referred:
        return "excluded"
    return work.status if work.listed_at or is_offered(entry) else None


def gravities(entry):
    return [KINDS.index(event.kind) for event in entry.patient.open_events]


def is_in(view, entry):
    work, today = entry.enrollment, timezone.localdate()
    due = {str(task.owner) for task in work.steps if task.due <= today}
    return {
        "attention": bool(gravities(entry)),
        "flagged": is_offered(entry) and work.status != "died",
        "new": status_of(entry) == "to_review" and not work.contacts.get("do_not_contact"),
        "waiting": False,  # See tests/care/effect.
        "mine": (str(owner_of(entry)) in MINE and work.status in OPEN)
        or any(str(task.owner) in MINE for task in work.steps),
        "due": bool(due - {"colleague"}),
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
        "contact": work.last_contact,
        "event": min(gravities(entry), default=None),
    }[name]


def text_of(entry):
    details = dict(entry.details).values()
    return " ".join([entry.patient.record_number, *details, entry.enrollment.search]).lower()


def answered(query, entries):
    found = [
        entry
        for entry in entries
        if all(word in text_of(entry) for word in query.search.lower().split())
        and (query.search or is_in(query.view, entry))
        and query.status in ("", status_of(entry))
        and query.owner in ("", str(getattr(owner_of(entry), "pk", "nobody")))
        and (not query.groups or dict(entry.details)["Clinic"] == "North")
        and all(FACETS[chosen](values_of(entry)) for chosen in query.facets.items())
    ]
    shows_events = query.view == "attention" and not query.search
    sort = query.sort or "event"
    sort = "rank" if "event" in sort and not shows_events else sort
    value = {entry.pk: sort_value(sort.removeprefix("-"), entry) for entry in found}
    filled = [key for key in value if value[key] is not None]
    filled.sort(key=value.get, reverse=sort.startswith("-"))
    return filled + [key for key in value if value[key] is None]


def work_at_random(rng, worklist, owners):
    def day():
        return timezone.localdate() + timedelta(rng.randint(-2, 2))

    ranks = [*rng.sample(range(1, 200), 80), *range(960, 1001)]
    for entry in worklist.entries.filter(rank__in=ranks):
        status = rng.choice([*Status.values, "to_review", "to_review"])
        enrollment = Enrollment.objects.create(
            program=worklist.program,
            patient_id=entry.patient_id,
            listed_at=timezone.now(),
            status=status,
            place=entry.rank if status == "enrolled" else None,
            owner=rng.choice(owners),
            referred=rng.random() < 0.2,
            brought_back=rng.random() < 0.2,
            last_contact=rng.choice([None, day()]),
            contacts=rng.choice([{}, {"do_not_contact": False}, {"do_not_contact": True}]),
            search=rng.choice(["", "needs a spacer"]),
        )
        for _ in range(rng.randrange(3)):
            line = Activity.objects.create(enrollment=enrollment, kind="task")
            enrollment.tasks.add(Task(line=line, due=day(), owner=rng.choice(owners)), bulk=False)
    for n, entry in enumerate(rng.choices(list(worklist.entries.all()[:60]), k=50)):
        Event.objects.create(
            program=worklist.program,
            patient_id=entry.patient_id,
            worklist=worklist,
            kind=rng.choice(KINDS),
            what=f"Visit {n}",
            day=day(),
            first_day=day(),
            closed_at=rng.choice([None, timezone.now()]),
        )


def test_any_query_agrees_with_reading_every_line(
    checked, admin, manager, colleague, clinician, member, run_jobs
):
    rng, program, today = random.Random(0), checked.program, timezone.localdate()
    exclusion = Exclusion("Often away", (Item("missed_appointments", above=1),))
    add_exclusion(program=program, exclusion=exclusion, by=admin)
    run_jobs()
    worklist, away = Worklist.objects.live(program), member("away", "care_manager")
    for who, last_day in ((away, today), (colleague, today - timedelta(1))):
        Cover.objects.create(
            program=program, away=who, covered_by=manager, first_day=last_day, last_day=last_day
        )
    work_at_random(rng, worklist, [manager, colleague, away, clinician, None])
    entries = entries_by_key(list(worklist.entries.order_by("rank").values_list("pk", flat=True)))
    listing = WorklistSearch(worklist, manager)
    assert worklist.groups == [["Clinic", ["East", "North", "South"]]]
    assert listing.counts() == {view: len(answered(Query(view), entries)) for view in View}
    for _ in range(100):
        query = Query(
            view=rng.choice(View.values),
            search=rng.choice(["", "", "", "", "001", "SOUTH 00 patient", "north spacer"]),
            status=rng.choice(["", "", "", "", "excluded", *Status.values[:3]]),
            owner=rng.choice(["", "", "", "nobody", str(colleague.pk)]),
            groups=rng.choice([[], [], ["0.1"]]),
            facets=dict(rng.sample(list(FACETS), rng.randrange(2))),
            sort=rng.choice(["", *SORTS, *(f"-{name}" for name in SORTS)]),
        )
        assert listing.keys(query) == answered(query, entries), query
