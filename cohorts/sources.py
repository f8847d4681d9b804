"""Where an extract meets its reader, and the condition whose cohort is built from it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress, silent, within
from cohorts.claims import tables as claims
from cohorts.claims.reader import read_claims
from cohorts.extracts.members import Member, members_of
from cohorts.fhir.files import may_be_fhir
from cohorts.fhir.reader import read_fhir
from cohorts.omop import tables as omop
from cohorts.omop.reader import read_omop
from cohorts.plain import tables as plain
from cohorts.plain.reader import read_plain
from cohorts.records.asthma import ASTHMA
from cohorts.records.building.cohort import Built, finished
from cohorts.records.building.survey import Survey, Surveying, surveyed
from cohorts.records.options import BuildOptions
from cohorts.source_kinds import CLAIMS, FHIR, OMOP, PLAIN, SourceKind

READERS = {FHIR: read_fhir, CLAIMS: read_claims, OMOP: read_omop, PLAIN: read_plain}
LAYOUTS = {CLAIMS: claims.LAYOUT, OMOP: omop.LAYOUT, PLAIN: plain.LAYOUT}
WHOLE = 1
SURVEYED = 0.6  # The share of a build that is done by then.
NO_RECORDS = (
    "No records were found. FHIR comes as .ndjson or .json files. Any other table is a file named "
    "after it: medical_claim.csv in claims, person.csv in OMOP, or patients.csv among plain files."
)


class OtherKind(InputError):
    """The source is of a kind that was not asked for. A command adds how to ask for it."""

    def __init__(self, found: SourceKind, asked: str) -> None:
        super().__init__(f"This holds {found.words}, not {asked}.")
        self.found = found


def build_from_extract(
    source: Path | bytes,
    options: BuildOptions,
    progress: Progress = silent,
    *,
    kind: SourceKind | None = None,
    with_records: bool = True,
    for_worklist: bool = False,
    known_ids: Collection[str] = (),
) -> Built:
    """The cohort of a folder, a zip, or the bytes of a zip, built in this process."""
    with surveyed_extract(
        source,
        options,
        within(progress, 0, SURVEYED),
        kind=kind,
        for_worklist=for_worklist,
        known_ids=known_ids,
    ) as (survey, batches):
        rest = within(progress, SURVEYED, 1)
        return finished(ASTHMA, survey(), batches, rest, with_records=with_records)


@contextmanager
def surveyed_extract(
    source: Path | bytes,
    options: BuildOptions,
    progress: Progress,
    *,
    kind: SourceKind | None,
    for_worklist: bool,
    known_ids: Collection[str],
) -> Iterator[Surveying]:
    """`surveyed` for a source of this kind, or of any."""
    kind = kind or recognize(source)
    reader = partial(READERS[kind], source)
    with surveyed(
        reader, ASTHMA, options, progress, for_worklist=for_worklist, known_ids=known_ids
    ) as (survey, batches):
        yield lambda: _of_kind(survey(), kind), batches


def _of_kind(survey: Survey, kind: SourceKind) -> Survey:
    return replace(survey, report=replace(survey.report, source=kind.name))


def recognize(source: Path | bytes | IO[bytes], asked: SourceKind | None = None) -> SourceKind:
    """The source's kind, by the names of its files. Its reader will say if any are lacking.

    With `asked`, it must be a kind that the same command reads.
    """
    likeness = _likeness(source)
    best = [kind for kind, like in likeness.items() if like and like == max(likeness.values())]
    if asked:
        fitting = [kind for kind in best if kind.command == asked.command]
        if best and not fitting:
            raise OtherKind(best[0], asked.words)
        return asked if asked in fitting or not fitting else fitting[0]
    if len(best) > 1:
        raise InputError(f"This holds both {best[0].words} and {best[1].words}. Keep one.")
    if not best:
        raise InputError(NO_RECORDS)
    return best[0]


def require_no_records(source: Path) -> None:
    """Refuses a folder or a zip that was given as one table, and holds a whole extract."""
    likeness = _likeness(source)
    found = max(likeness, key=likeness.__getitem__)
    if likeness[found] == WHOLE:
        raise OtherKind(found, "one table")


def _likeness(source: Path | bytes | IO[bytes]) -> dict[SourceKind, float]:
    """For each kind, the share of its needed tables that are there, up to WHOLE."""
    with members_of(source) as members:
        likeness = {FHIR: max(map(_likeness_to_fhir, members), default=0)}
        for kind, layout in LAYOUTS.items():
            found = {layout.table_of(member.name) for member in members}
            likeness[kind] = len(found.intersection(layout.required)) / len(layout.required)
    return likeness


def _likeness_to_fhir(member: Member) -> float:
    """A .json file may be a Bundle, but beside any table it is more likely a note about that."""
    if not may_be_fhir(member):
        return 0
    return WHOLE if ".ndjson" in member.name.name.lower() else WHOLE / 10
