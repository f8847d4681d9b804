"""A whole refresh in one process, from file to live worklist, as a scheduler runs it."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, TypeVar
from zipfile import is_zipfile

from django.db import transaction

from asthma_portal.errors import InputError
from asthma_portal.jobs.foreground import keep_from_workers, run_until_done
from asthma_portal.programs.models import Program, Role, User
from asthma_portal.progress import Progress, silent
from care.actions.refreshes import release_to_refresh, start_refresh
from care.jobs import HELD_BACK
from care.models import Refresh, Worklist
from cohorts.actions import import_like
from cohorts.commands.build_options import flag
from cohorts.from_records.actions import import_extract, options_like
from cohorts.happenings import IN_A_TABLE
from cohorts.models import Cohort
from cohorts.patient_table import Layout
from cohorts.records.options import BuildOptions
from cohorts.source_kinds import SourceKind
from cohorts.sources import OtherKind, recognize, require_no_records
from cohorts.tables.files.opening import read_file

Choice = TypeVar("Choice")
ADVICE = 'Mend the feed. If the data is right, accept it under Refresh or with --accept "REASON".'


def program_named(slug: str | None) -> Program:
    return _one_of({program.slug: program for program in Program.objects.all()}, slug, "--program")


def admin_named(username: str | None, program: Program) -> User:
    return _one_of(
        {user.username: user for user in program.members(Role.ADMIN)}, username, "--user"
    )


def import_for_refresh(
    source: Path,
    asked: SourceKind | None,
    as_of: date | None,
    program: Program,
    by: User,
    progress: Progress,
    dates: Mapping[str, str] | None = None,
    options: Mapping[str, Any] | None = None,
) -> Cohort:
    """Reads the new data in the way that the published release's own data was read.

    The source is records of the kind `asked`, or else a table. `dates` names a table's columns of
    event dates, by role, and `options` are for records. Otherwise they are the live data's.
    """
    like = release_to_refresh(program).analysis.cohort
    name = source.resolve().name
    if asked and dates:
        raise InputError("Records have their own deaths and visits. Name no column for them.")
    kind = _kind_of(source, asked)
    if kind:
        chosen = _options(like, kind, {**(options or {}), "index_date": as_of})
        return import_extract(
            source=source,
            kind=kind,
            options=chosen,
            name=name,
            progress=progress,
            program=program,
            by=by,
        )
    if options:
        raise InputError(f"{flag(min(options))} is for records, not for a table.")
    progress("Reading the table", 0)
    data = read_file(source)
    layout = _with_event_dates(like.layout, program, dates or {})
    return import_like(
        data=data,
        like=layout,
        name=name,
        program=program,
        by=by,
        as_of=as_of,
        needs=(dates or {}).values(),
    )


def _kind_of(source: Path, asked: SourceKind | None) -> SourceKind | None:
    """Refuses records that were given as a table, or as another kind."""
    try:
        if asked:
            return recognize(source, asked)
        if source.is_dir() or is_zipfile(source):
            require_no_records(source)
    except OtherKind as error:
        raise InputError(f"{error} Refresh with --{error.found.name}.") from error
    return None


def _options(trained: Cohort, kind: SourceKind, given: Mapping[str, Any]) -> BuildOptions:
    """Those that were given, or else the live data's, or else the analysis's.

    The outcome and any leave to go on past unclear records are the analysis's, if it has options.
    """
    if foreign := [option for option in given if not kind.takes(option)]:
        raise InputError(f"{flag(foreign[0])} is not an option for {kind.words}.")
    live = Worklist.objects.live(trained.program)
    latest = options_like([live.require_cohort(), trained] if live else [trained], kind)
    learned = trained.report.options if trained.report else replace(latest, accept_unclear=False)
    usual = replace(
        latest,
        outcome_diagnosis=learned.outcome_diagnosis,
        first_year=learned.first_year,
        accept_unclear=learned.accept_unclear,
    )
    return replace(usual, **given).checked()


def _with_event_dates(layout: Layout, program: Program, dates: Mapping[str, str]) -> Layout:
    live = Worklist.objects.live(program)
    latest = live.require_cohort().layout.columns if live else layout.columns
    chosen: dict[str, Any] = {
        role: dates.get(role) or getattr(latest, role) or getattr(layout.columns, role)
        for role in IN_A_TABLE
    }
    blanks = {name: values for name, values in latest.missing.items() if name in chosen.values()}
    order = layout.columns.date_order or (latest.date_order if any(chosen.values()) else None)
    missing = layout.columns.missing | blanks
    ignore = tuple(name for name in layout.columns.ignore if name not in chosen.values())
    columns = replace(layout.columns, ignore=ignore, missing=missing, date_order=order, **chosen)
    return replace(layout, columns=columns)


def refresh_now(
    cohort: Cohort,
    by: User,
    progress: Progress = silent,
    *,
    accept: str | None = None,
    owns_cohort: bool = False,
) -> Refresh:
    """Score a cohort in this process, and put it live.

    Raises unless the new worklist is live. `accept` is a reason to go on despite any faults.
    """
    with transaction.atomic():
        refresh = start_refresh(cohort=cohort, by=by, owns_cohort=owns_cohort, accept=accept)
        assert refresh.job is not None
        keep_from_workers(refresh.job)
    try:
        run_until_done(refresh.job, progress)
    except InputError:
        if not (held := Refresh.objects.get(pk=refresh.pk)).is_held:
            raise
        lines = [HELD_BACK, *(f"  {fault}" for fault in held.faults)]
        raise InputError("\n".join([*lines, _changes(held, "would have"), ADVICE])) from None
    return Refresh.objects.get(pk=refresh.pk)


def summary(refresh: Refresh) -> str:
    """What a refresh changed, for the terminal."""
    report = refresh.report
    accepted = [f"Accepted: {fault}" for fault in refresh.faults]
    shifts = ["Drift in {label}: {before}, now {now}.".format(**each) for each in report["shifts"]]
    events = f"New events: {', '.join(report['events']) or 'none'}."
    built = refresh.cohort.report if refresh.cohort else None
    codes = [f"{name}: {fact}" for name, fact in built.codes_in_words] if built else []
    said = [*accepted, *report["notices"], *shifts, *codes]
    return "\n".join([_changes(refresh, "now has"), events, *said])


def _changes(refresh: Refresh, has: str) -> str:
    before = refresh.report["earlier_risk"]
    return (
        "The worklist {has} {patients:,} patients: {new:,} new, and {gone:,} gone. "
        "Flagged: {flagged:,}, of whom {newly_flagged:,} newly. Mean risk: {mean_risk:.1%}"
    ).format(has=has, **refresh.report) + (f", from {before:.1%}." if before else ".")


def _one_of(choices: dict[str, Choice], name: str | None, option: str) -> Choice:
    if name is None and len(choices) == 1:
        [name] = choices
    if name not in choices:
        raise InputError(f"Give {option}, one of: {', '.join(choices) or 'there are none yet'}.")
    return choices[name]
