"""Stored files say what they hold and in which version, so that later releases can open them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from asthma_portal.errors import InputError

Content = TypeVar("Content")
PARQUET_KEY = b"asthma_portal"


class _Envelope(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]
    content: msgspec.Raw


@dataclass(frozen=True)
class Upgrade:
    """One step from a version to the next. `content` takes and returns plain JSON values.

    A step that changes nothing, as for a new field with a default, still raises the version,
    so that an older release refuses the file instead of dropping the field.
    """

    content: Callable[[Any], Any] = lambda content: content
    table: Callable[[pa.Table], pa.Table] = lambda table: table


@dataclass(frozen=True)
class Format(Generic[Content]):
    """A typed value as JSON, either alone or in the metadata of a Parquet table.

    `upgrades` lead from version 1 to the present one, a step for each version.
    """

    name: str
    content: type[Content]
    upgrades: tuple[Upgrade, ...] = ()

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1

    def to_json(self, content: Content) -> bytes:
        raw = msgspec.Raw(msgspec.json.encode(content))
        return msgspec.json.encode(_Envelope(self.name, self.version, raw))

    def from_json(self, data: bytes) -> Content:
        return self._decode(data)[0]

    def to_parquet(self, content: Content, table: pa.Table, more: Iterable[pa.Table] = ()) -> bytes:
        """`more` has further rows, for a table that is too large to hold whole."""
        sink = pa.BufferOutputStream()
        schema = table.schema.with_metadata({PARQUET_KEY: self.to_json(content)})
        with pq.ParquetWriter(sink, schema) as writer:
            for rows in chain([table], more):
                writer.write_table(rows)
        return bytes(sink.getvalue())

    def from_parquet(self, data: bytes) -> tuple[Content, pa.Table]:
        try:
            table = pq.ParquetFile(pa.BufferReader(data)).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"This {self.name} file is damaged.") from error
        return self.from_arrow(table)

    def from_arrow(self, table: pa.Table) -> tuple[Content, pa.Table]:
        """The content and the upgraded rows of a stored Parquet table, or of a part of one."""
        content, steps = self._decode((table.schema.metadata or {}).get(PARQUET_KEY, b""))
        for step in steps:
            table = step.table(table)
        return content, table

    def _decode(self, data: bytes) -> tuple[Content, tuple[Upgrade, ...]]:
        """The content in the present version, and the steps that led there."""
        try:
            envelope = msgspec.json.decode(data, type=_Envelope)
            steps, content = self._steps_from(envelope), bytes(envelope.content)
            for step in steps:
                content = msgspec.json.encode(step.content(msgspec.json.decode(content)))
            return msgspec.json.decode(content, type=self.content), steps
        except (msgspec.DecodeError, UnicodeError, RecursionError, LookupError, TypeError) as error:
            raise InputError(f"This is not a readable {self.name} file: {error}.") from error

    def _steps_from(self, envelope: _Envelope) -> tuple[Upgrade, ...]:
        if envelope.format != self.name:
            raise InputError(f"This is a {envelope.format} file, not a {self.name} file.")
        if envelope.version > self.version:
            raise InputError(
                f"This {self.name} file has format version {envelope.version}, and this "
                f"installation reads up to version {self.version}. Upgrade the portal to open it."
            )
        return self.upgrades[envelope.version - 1 :]
