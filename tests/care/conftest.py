import pytest

from care.actions.enrollments import decide
from care.actions.refreshes import start_refresh
from care.models import Worklist
from care.workflow import MOVES
from care.worklist.listing import Query, WorklistSearch, entries_by_key
from cohorts.actions import store_cohort
from cohorts.tables import from_frame
from tests.examples import COLUMNS, example_frame


@pytest.fixture
def worklist(release, run_jobs):
    """1,000 current patients, of whom 100 are flagged."""
    run_jobs()
    return Worklist.objects.live(release.program)


@pytest.fixture
def entry_at(worklist):
    """entry_at(1) is the top line of whichever worklist is live."""
    return lambda rank: Worklist.objects.live(worklist.program).entries.in_full().get(rank=rank)


@pytest.fixture
def colleague(member):
    return member("colleague", "care_manager")


@pytest.fixture
def move(manager):
    """move(entry, "claim", "enroll") makes those moves, each with its first reason."""

    def make(entry, *names, by=manager, **fields):
        for name in names:
            reason = next(iter(MOVES[name].reasons_in(entry.worklist.program)), "")
            made = decide(entry=entry, move=MOVES[name], by=by, **{"reason": reason} | fields)
        return made

    return make


@pytest.fixture
def next_year(program, admin):
    """next_year(change) stores the example a year on: 2024 has outcomes, and 2025 is current."""

    def store(change=lambda frame: frame):
        frame = example_frame(seed=1)
        frame = change(frame.assign(year=frame["year"] + 1))
        table = from_frame(frame, COLUMNS)
        return store_cohort(table=table, name="A year on", program=program, by=admin)

    return store


@pytest.fixture
def refresh_with(admin, run_jobs):
    def refresh(cohort):
        started = start_refresh(cohort=cohort, by=admin)
        run_jobs()
        return type(started).objects.get(pk=started.pk)

    return refresh


@pytest.fixture
def listed(worklist):
    """listed(user, view="due") has the IDs on the live worklist that answer the query."""

    def ask(user, **query):
        keys = WorklistSearch(Worklist.objects.live(worklist.program), user).keys(Query(**query))
        return [entry.patient.record_number for entry in entries_by_key(keys)]

    return ask
