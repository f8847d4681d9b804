"""What a year of weekly refreshes leaves stored, with a draw running and patients enrolled."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import connection

from benchmarks.drivers.year_program import START, RecordsProgram
from benchmarks.figures import Figure, seconds
from care.demo.draw import add_draw
from care.demo.past import enroll_some
from care.models import Activity, Event
from care.models.past_risks import risk_history
from care.monitoring.history import findings_of

PERSONS, WEEKS = 10_350, 52
PATIENTS = 8_271
DATABASE_MB, FILES_MB = 163 / 3, 185 / 3


def growth_rows(persons: int = PERSONS, weeks: int = WEEKS) -> Iterator[Figure]:
    site = RecordsProgram("growth", persons)
    add_draw(program=site.program, admin=site.user, day=START)
    enroll_some(site.worklist, [site.user])
    yield Figure("Growth: the database at the start", _database_mb(), "MB")
    yield Figure("Growth: the files at the start", _files_mb(), "MB")
    shown, sizes, taken = [_risks(site)], [], 0.0
    for week in range(1, weeks + 1):
        day = START + timedelta(weeks=week)
        taken += seconds(partial(site.refresh, day))
        shown.append(_risks(site))
        sizes.append(len(shown[-1]))
    yield Figure("Growth: patients on a list, on average", sum(sizes) / weeks, at_least=PATIENTS)
    yield Figure(f"Growth: the database after {weeks} weeks", _database_mb(), "MB", DATABASE_MB)
    yield Figure(f"Growth: the files after {weeks} weeks", _files_mb(), "MB", FILES_MB)
    yield Figure("Growth: writing an extract and refreshing from it", taken / weeks, "s")
    wrong = sum(
        [each["risk"] for each in risk_history(key)] != [own[key] for own in shown if key in own]
        for key in set().union(*shown)
    )
    yield Figure("Growth: patients who lack any past risk", wrong, at_most=0)
    followed = len(findings_of(site.program).lists)
    yield Figure("Growth: lists that monitoring follows", followed, at_least=weeks * 12 // 52)
    yield Figure("Growth: events", Event.objects.count(), at_least=weeks)
    yield Figure("Growth: decisions", Activity.objects.exclude(shown=None).count(), at_least=1)


def _risks(site: RecordsProgram) -> dict[int, float]:
    return dict(site.worklist.entries.filter(rank__gt=0).values_list("patient", "risk"))


def _database_mb() -> float:
    """The file as SQLite leaves it on closing: with its free pages, and its log merged."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return Path(connection.settings_dict["NAME"]).stat().st_size / 1e6


def _files_mb() -> float:
    files = filter(Path.is_file, Path(settings.MEDIA_ROOT).rglob("*"))
    return sum(each.stat().st_size for each in files) / 1e6
