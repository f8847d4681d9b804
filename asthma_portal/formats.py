"""Stored files say what they hold and in which version, so that later releases can open them."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from asthma_portal.errors import InputError

Content = TypeVar("Content")
PARQUET_KEY = b"asthma_portal"


class _Envelope(msgspec.Struct):
    format: str
    version: int
    content: msgspec.Raw


@dataclass(frozen=True)
class Format(Generic[Content]):
    """A typed value as JSON, either alone or in the metadata of a Parquet table."""

    name: str
    version: int
    content: type[Content]

    def to_json(self, content: Content) -> bytes:
        raw = msgspec.Raw(msgspec.json.encode(content))
        return msgspec.json.encode(_Envelope(self.name, self.version, raw))

    def from_json(self, data: bytes) -> Content:
        try:
            envelope = msgspec.json.decode(data, type=_Envelope)
            self._check(envelope)
            return msgspec.json.decode(envelope.content, type=self.content)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"This is not a readable {self.name} file: {error}.") from error

    def to_parquet(self, content: Content, table: pa.Table) -> bytes:
        sink = pa.BufferOutputStream()
        pq.write_table(table.replace_schema_metadata({PARQUET_KEY: self.to_json(content)}), sink)
        return bytes(sink.getvalue())

    def from_parquet(self, data: bytes) -> tuple[Content, pa.Table]:
        try:
            table = pq.ParquetFile(pa.BufferReader(data)).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"This {self.name} file is damaged.") from error
        return self.from_json((table.schema.metadata or {}).get(PARQUET_KEY, b"")), table

    def _check(self, envelope: _Envelope) -> None:
        if envelope.format != self.name:
            raise InputError(f"This is a {envelope.format} file, not a {self.name} file.")
        if envelope.version != self.version:
            raise InputError(
                f"This {self.name} file has format version {envelope.version}, and this "
                f"installation reads version {self.version}. Upgrade the portal to open it."
            )
