"""A whole installation as one zip file: every table as JSON lines, and every stored file.

The manifest names the migrations that shaped the tables. A restore builds that schema, fills it,
and then migrates, so a backup opens in later releases, and in either kind of database.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import msgspec
from django.contrib.auth.hashers import is_password_usable
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DataError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from asthma_portal.errors import InputError
from asthma_portal.files.models import DamagedFile, StoredFile
from asthma_portal.formats import Format

Migration = tuple[str, str]
REMADE = ("auth.", "contenttypes.", "sessions.", "jobs.worker", "pages.submission")
ROWS_AT_ONCE = 5_000
ATTEMPTS = 5
ESCAPED_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")  # JSON escapes backslashes too.


@dataclass(frozen=True)
class Manifest:
    migrations: list[Migration]
    columns: dict[str, list[str]]


MANIFEST = Format("backup", Manifest)


def back_up(file: IO[bytes]) -> list[DamagedFile]:
    """Save one moment's state while the portal runs. Returns the files that had to be left out.

    A refresh deletes the files that it replaces. If one goes before its turn, this starts again.
    """
    for _ in range(ATTEMPTS):
        file.seek(0)
        file.truncate()
        lacking = _save_everything(file)
        if all(StoredFile.objects.filter(pk=key).exists() for key in lacking):
            return list(lacking.values())
    raise InputError("Jobs kept replacing files during the backup. Try again when they have ended.")


def _save_everything(file: IO[bytes]) -> dict[int, DamagedFile]:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
        applied = sorted(MigrationExecutor(connection).loader.applied_migrations)
        models = _models(applied)
        columns = {label: _save_table(archive, model) for label, model in models.items()}
        archive.writestr("manifest.json", MANIFEST.to_json(Manifest(applied, columns)))
        return dict(_save_files(archive))


def restore(archive: ZipFile) -> int:
    """Fill an unused database, which the caller then migrates. Counts the NULs it replaced."""
    manifest = MANIFEST.from_json(archive.read("manifest.json"))
    _build_schema(manifest.migrations)
    models = _models(manifest.migrations)
    with transaction.atomic(), connection.cursor() as cursor:
        tables = manifest.columns.items()
        mended = sum(_load_table(archive, models[label], columns) for label, columns in tables)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
        for key in models["files.storedfile"]._base_manager.values_list("key", flat=True):
            _load_file(archive, key)
    return mended


@contextmanager
def _snapshot() -> Iterator[None]:
    """One unchanging view of every table, which holds up no writer."""
    repeatable = " ISOLATION LEVEL REPEATABLE READ" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN{repeatable}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _all_models(migrations: Iterable[Migration]) -> dict[str, type[Model]]:
    """The tables as these migrations left them."""
    loader = MigrationExecutor(connection).loader
    state = loader.project_state([node for node in migrations if node in loader.graph.nodes])
    return {model._meta.label_lower: model for model in state.apps.get_models(True)}


def _models(migrations: list[Migration]) -> dict[str, type[Model]]:
    """The tables worth keeping."""
    models = _all_models(migrations)
    return {label: model for label, model in models.items() if not label.startswith(REMADE)}


def _save_table(archive: ZipFile, model: type[Model]) -> list[str]:
    columns = [field.attname for field in model._meta.concrete_fields]
    rows = model._base_manager.order_by("pk").values_list(*columns).iterator(ROWS_AT_ONCE)
    with archive.open(f"tables/{model._meta.label_lower}.jsonl", "w", force_zip64=True) as lines:
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            lines.write(msgspec.json.Encoder().encode_lines(batch))
    return columns


def _save_files(archive: ZipFile) -> Iterator[tuple[int, DamagedFile]]:
    for stored in StoredFile.objects.iterator():
        try:
            archive.write(stored.path(), f"files/{stored.key}", ZIP_STORED)
        except DamagedFile as damage:
            yield stored.pk, damage
        except FileNotFoundError:
            yield stored.pk, stored.damaged("is missing")


def _clear_untouched() -> None:
    """Drop the tables that a first start made, which may be newer than the backup's."""
    loader = MigrationExecutor(connection).loader
    models = _all_models(loader.applied_migrations)
    has_other_tables = not set(loader.applied_migrations) <= set(loader.disk_migrations)
    if has_other_tables or _is_in_use(models):
        raise InputError(
            "This installation is not empty, and a restore never overwrites one. "
            "Set DATA_DIR, and DATABASE_URL if you use it, to a new place."
        )
    with connection.schema_editor() as editor:
        for table in [*(model._meta.db_table for model in models.values()), "django_migrations"]:
            cascade = " CASCADE" if connection.vendor == "postgresql" else ""
            editor.execute(f"DROP TABLE IF EXISTS {editor.quote_name(table)}{cascade}")
        if connection.vendor == "postgresql":
            editor.execute("DROP FUNCTION IF EXISTS audit_refuse")


def _is_in_use(models: dict[str, type[Model]]) -> bool:
    """Whether the database holds more than a first start makes.

    A first start makes one account, which has no password until someone signs in.
    """
    if "programs.user" not in models:
        return False
    passwords = list(models["programs.user"]._base_manager.values_list("password", flat=True))
    has_program = models["programs.program"]._base_manager.exists()
    return has_program or len(passwords) > 1 or any(map(is_password_usable, passwords))


def _build_schema(migrations: list[Migration]) -> None:
    if not set(migrations) <= set(MigrationExecutor(connection).loader.disk_migrations):
        raise InputError("This backup comes from a later release. Upgrade the portal first.")
    _clear_untouched()
    executor = MigrationExecutor(connection)
    # Only the last ones are named: Django takes a target that it has already passed for a way back.
    nodes = executor.loader.graph.node_map
    wanted = {nodes[key] for key in migrations if key in nodes}
    executor.migrate(sorted(node.key for node in wanted if not node.children & wanted))


def _load_table(archive: ZipFile, model: type[Model], columns: list[str]) -> int:
    """Fill one table from the backup.

    Plain INSERTs, since saving a model would stamp it with today's date.
    """
    fields: list[Any] = [model._meta.get_field(column) for column in columns]
    quote = connection.ops.quote_name
    names, slots = ", ".join(quote(f.column) for f in fields), ", ".join(["%s"] * len(fields))
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({slots})"
    database = transaction.get_connection()
    mended = 0

    def stored(line: bytes) -> list[object]:
        nonlocal mended
        if database.vendor == "postgresql" and rb"\u0000" in line:
            line, count = ESCAPED_NUL.subn(rb"\1\\ufffd", line)
            mended += count
        pairs = zip(fields, json.loads(line), strict=True)
        return [field.get_db_prep_save(field.to_python(value), database) for field, value in pairs]

    with (
        archive.open(f"tables/{model._meta.label_lower}.jsonl") as lines,
        database.cursor() as cursor,
    ):
        while batch := list(islice(lines, ROWS_AT_ONCE)):
            try:
                cursor.executemany(insert, list(map(stored, batch)))
            except DataError as error:  # SQLite holds text of any length in any column.
                cause = str(error).partition("\n")[0]
                raise InputError(f"{model._meta.db_table} cannot be restored: {cause}.") from None
    return mended


def _load_file(archive: ZipFile, key: str) -> None:
    """Copy one stored file out of the backup.

    A file that was damaged when the backup was made is not in it, and stays missing.
    """
    if f"files/{key}" in archive.NameToInfo:
        default_storage.delete(key)
        with archive.open(f"files/{key}") as file:
            default_storage.save(key, File(file))
