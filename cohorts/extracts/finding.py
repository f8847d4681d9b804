"""Finding an extract's tables in a folder or a zip."""

import gzip
import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from asthma_portal.errors import InputError
from cohorts.extracts.layout import ExtractLayout
from cohorts.tables.cells.limits import MB, Limit
from cohorts.tables.files.parts import folder_of, partition_of

FILES = Limit(100_000, "files", "Keep only the extract in its folder.")
UNPACKED_MB = 50_000
EMPTY_BYTES = 8  # Too few for a header. An empty table is often saved as a line end or "".
DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class File:
    """`name` is what messages call it; `path` is a plain file, under a name of our own.

    `partition` has the columns that its folders give it, as in `death/year=2020/part-0.parquet`.
    """

    name: str
    path: Path
    partition: dict[str, str]


@dataclass(frozen=True)
class _Member:
    name: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    path: Path | None = None


def find_tables(
    source: Path | bytes, scratch: Path, layout: ExtractLayout
) -> dict[str, list[File]]:
    """Files by table: `PERSON.csv`, `cdm.person.csv.gz`, `person_01.csv`, `person/*.parquet`."""
    try:
        if isinstance(source, Path) and source.is_dir():
            return _Unpacker(scratch, layout).tables(_in_folder(source))
        with zipfile.ZipFile(source if isinstance(source, Path) else io.BytesIO(source)) as archive:
            return _Unpacker(scratch, layout).tables(_in_archive(archive))
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except DAMAGE as error:
        raise InputError(
            "This is not a folder or a readable zip, or a file in it is damaged or locked with a "
            "password. Put the extract's tables together in one folder or zip."
        ) from error


def _in_folder(folder: Path) -> Iterable[_Member]:
    for path in folder.rglob("*"):
        if path.is_file():
            name = PurePosixPath(path.relative_to(folder))
            yield _Member(name, path.stat().st_size, partial(_open, path), path.resolve())


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _in_archive(archive: zipfile.ZipFile) -> Iterable[_Member]:
    for info in archive.infolist():
        name = PurePosixPath(info.filename.replace("\\", "/"))
        yield _Member(name, info.file_size, partial(archive.open, info))


def _by_table(members: Iterable[_Member], layout: ExtractLayout) -> dict[str, list[_Member]]:
    tables = defaultdict(list)
    for count, member in enumerate(members, start=1):
        FILES.check(count)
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


def _parts(table: str, members: list[_Member]) -> list[_Member]:
    """Parts differ only in their numbers or share a folder of the table's name. Copies do not."""

    def pattern(name: PurePosixPath) -> tuple[PurePath, str]:
        folder = folder_of(name)
        in_own_folder = table in folder.name.lower()
        return folder, name.suffix if in_own_folder else re.sub(r"\d+", "0", name.name)

    first, *others = members = sorted(members, key=lambda member: member.name)
    for other in others:
        if pattern(other.name) != pattern(first.name):
            raise InputError(f"{first.name} and {other.name} are both the {table} table. Keep one.")
    return members


class _Unpacker:
    """Names inside an archive never become paths, and bytes are counted as they come out."""

    def __init__(self, scratch: Path, layout: ExtractLayout) -> None:
        self._scratch, self._layout = scratch, layout
        advice = f"Unpack it, and give the folder to {layout.command}."
        self._limit = Limit(UNPACKED_MB, "MB when unpacked", advice)
        self._written = 0

    def tables(self, members: Iterable[_Member]) -> dict[str, list[File]]:
        tables = _by_table(members, self._layout)
        packed = (each.size for parts in tables.values() for each in parts if not each.path)
        self._limit.check(sum(packed) / MB)
        return {
            table: [
                self._file(each, self._scratch / f"{table}{at}") for at, each in enumerate(parts)
            ]
            for table, parts in tables.items()
        }

    def _file(self, member: _Member, path: Path) -> File:
        named = self._layout.table_of(PurePath(member.name.name))
        file = File(
            member.name.name if named else str(member.name), path, partition_of(member.name)
        )
        gzipped = member.name.suffix.lower() == ".gz"
        if member.path and not gzipped:
            path.symlink_to(member.path)
            return file
        with member.open() as packed, path.open("wb") as plain:
            data = gzip.GzipFile(fileobj=packed) if gzipped else packed
            while block := data.read(16 * MB):
                self._written += plain.write(block)
                self._limit.check(self._written / MB)
        return file
