"""Reading a health plan's claims into the schema of records."""

from pathlib import Path

from cohorts.records.reading import ReadRequest, ReadResult


def read_claims(source: Path | bytes, request: ReadRequest) -> ReadResult:
    """`source` is a folder, a zip, or the bytes of a zip."""
    raise NotImplementedError
