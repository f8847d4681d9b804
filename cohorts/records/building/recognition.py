"""How many of an extract's visits, drugs and payers were recognized, and which were not."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.records.codes.mapping import KINDS, Kind, RefusedWithUnknownVisits, SeenCode, Tally

KIND_OF: dict[str, Kind] = {
    "encounters": "visit",
    "encounter_parts": "visit",
    "medications": "drug",
    "coverage": "payer",
}
UNKNOWN_SHOWN, UNREAD_SHOWN, KNOWN_SHOWN = 50, 15, 25


@dataclass(frozen=True)
class Taken:
    """How a code was taken. One that `is_unread` may be anything, so it is listed even if rare."""

    kind: Kind
    code: str
    name: str
    taken_for: str
    is_unread: bool


@contextmanager
def naming_unknown_visits(recognition: tuple[Tally, ...]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for each in recognition:
            if each.kind == "visit" and each.unknown:
                raise RefusedWithUnknownVisits(error, each, recognition) from error
        raise


def tallies(db: DuckDBPyConnection, taken: dict[int, Taken]) -> tuple[Tally, ...]:
    """Of all the source's records, for each kind that has any. `taken` is by a code's key."""
    counts: dict[Kind, Counter[Taken]] = defaultdict(Counter)
    for table, kind in KIND_OF.items():
        for key, records in db.sql(
            f"SELECT code, count() FROM source.{table} GROUP BY 1"
        ).fetchall():
            if key in taken:
                counts[kind][taken[key]] += records
    return tuple(_tally(kind, counts[kind]) for kind in KINDS if kind in counts)


def _tally(kind: Kind, counts: Counter[Taken]) -> Tally:
    seen = _by_code(counts)
    unread = {each.code for each in counts if each.is_unread}
    known = [each for each in seen if each.taken_for]
    unknown = [each for each in seen if not each.taken_for]
    rarer = [each for each in unknown[UNKNOWN_SHOWN:] if each.code in unread]
    recognized: Counter[str] = Counter()
    for each in known:
        recognized[each.taken_for] += each.records
    return Tally(
        kind=kind,
        recognized=dict(recognized.most_common()),
        known=tuple(known[:KNOWN_SHOWN]),
        unknown_records=sum(each.records for each in unknown),
        unknown_codes=len(unknown),
        unknown=(*unknown[:UNKNOWN_SHOWN], *rarer[:UNREAD_SHOWN]),
    )


def _by_code(counts: Counter[Taken]) -> list[SeenCode]:
    """Commonest first, each under the name that most of its records have."""
    records: Counter[tuple[str, str]] = Counter()
    names: dict[str, str] = {}
    for each in sorted(counts, key=lambda each: (-counts[each], each.name)):
        records[each.code, each.taken_for] += counts[each]
        names.setdefault(each.code, each.name)
    seen = (SeenCode(code, names[code], taken_for, n) for (code, taken_for), n in records.items())
    return sorted(seen, key=lambda each: (-each.records, each.code, each.taken_for))
