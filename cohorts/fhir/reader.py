"""Reading a FHIR R4 export into the schema of records."""

from pathlib import Path

from asthma_portal.errors import InputError
from cohorts.records.reading import ReadRequest, ReadResult


def read_fhir(source: Path | bytes, request: ReadRequest) -> ReadResult:
    """`source` is a folder, a zip, or the bytes of a zip."""
    raise InputError("FHIR exports cannot be read yet.")
