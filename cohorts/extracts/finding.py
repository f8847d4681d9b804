"""Finding an extract's tables in a folder or a zip."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from asthma_portal.errors import InputError
from cohorts.extracts.layout import ExtractLayout
from cohorts.extracts.members import Member, members_of, unpacked_limit
from cohorts.tables.cells.limits import MB
from cohorts.tables.files.parts import folder_of, partition_of

EMPTY_BYTES = 8  # Too few for a header. An empty table is often saved as a line end or "".


@dataclass(frozen=True)
class File:
    """`name` is what messages call it; `path` is a plain file, under a name of our own.

    `partition` has the columns that its folders give it, as in `death/year=2020/part-0.parquet`.
    """

    name: str
    path: Path
    partition: dict[str, str]


def find_tables(
    source: Path | bytes, scratch: Path, layout: ExtractLayout
) -> dict[str, list[File]]:
    """Files by table: `PERSON.csv`, `cdm.person.csv.gz`, `person_01.csv`, `person/*.parquet`."""
    with members_of(source) as members:
        return unpack_tables(members, scratch, layout)


def unpack_tables(
    members: Iterable[Member], scratch: Path, layout: ExtractLayout
) -> dict[str, list[File]]:
    return _Unpacker(scratch, layout).tables(members)


def _by_table(members: Iterable[Member], layout: ExtractLayout) -> dict[str, list[Member]]:
    tables = defaultdict(list)
    for member in members:
        if member.name.match("_delta_log/*1.json") and layout.table_of(
            member.name.parents[1] / "0.csv"
        ):
            raise InputError(
                f"{member.name.parents[1]} is a Delta table that has been changed, so its folder "
                "may hold rows that were removed. Export it as plain Parquet."
            )
        if member.size > EMPTY_BYTES and (table := layout.table_of(member.name)):
            tables[table].append(member)
    if absent := [table for table in layout.required if table not in tables]:
        raise InputError(
            f"The extract has no {' and no '.join(absent)} table, or its file is empty. Each table "
            f"is a CSV or Parquet file named after it, such as {absent[0]}.csv."
        )
    return {table: _parts(table, members) for table, members in tables.items()}


def _parts(table: str, members: list[Member]) -> list[Member]:
    """Parts differ only in their numbers or share a folder of the table's name. Copies do not."""

    def pattern(name: PurePosixPath) -> tuple[PurePath, str]:
        folder = folder_of(name)
        in_own_folder = table in folder.name.lower()
        return folder, name.suffix if in_own_folder else re.sub(r"\d+", "0", name.name)

    first, *others = members
    for other in others:
        if pattern(other.name) != pattern(first.name):
            raise InputError(f"{first.name} and {other.name} are both the {table} table. Keep one.")
    _refuse_missing_part(table, members)
    return members


def _refuse_missing_part(table: str, members: list[Member]) -> None:
    """Parts that are counted from 0 or 1 skip no number. Spark's own do, where a part is empty."""
    found = (re.search(rf"{table}\D*(\d{{1,3}})\.", each.name.name.lower()) for each in members)
    numbers = {int(each[1]) for each in found if each}
    if numbers & {0, 1} and (missing := set(range(1, max(numbers))) - numbers):
        raise InputError(f"The export is partial: the {table} table has no part {min(missing)}.")


class _Unpacker:
    """Names inside an archive never become paths, and bytes are counted as they come out."""

    def __init__(self, scratch: Path, layout: ExtractLayout) -> None:
        self._scratch, self._layout = scratch, layout
        self._limit = unpacked_limit(layout.command)
        self._written = 0

    def tables(self, members: Iterable[Member]) -> dict[str, list[File]]:
        tables = _by_table(members, self._layout)
        packed = (each.size for parts in tables.values() for each in parts if not each.path)
        self._limit.check(sum(packed) / MB)
        return {
            table: [
                self._file(each, self._scratch / f"{table}{at}") for at, each in enumerate(parts)
            ]
            for table, parts in tables.items()
        }

    def _file(self, member: Member, path: Path) -> File:
        named = self._layout.table_of(PurePath(member.name.name))
        file = File(
            member.name.name if named else str(member.name), path, partition_of(member.name)
        )
        if member.path and not member.gzipped:
            path.symlink_to(member.path)
            return file
        with member.unpacked() as data, path.open("wb") as plain:
            while block := data.read(16 * MB):
                self._written += plain.write(block)
                self._limit.check(self._written / MB)
        return file
