"""The live worklist as NDJSON, a RiskAssessment on each line."""

from typing import BinaryIO

import msgspec

from asthma_portal.errors import InputError
from care.models import Worklist
from care.patients.reading import Reader
from exchange.ehr.entries import mrn_system_of
from exchange.fhir.resources import Assessor


def write_ndjson(reader: Reader, file: BinaryIO) -> int:
    """Write the living, ranked patients in order of rank, and count them."""
    if (live := Worklist.objects.live(reader.program)) is None:
        raise InputError("This program has no worklist yet. Publish a release first.")
    assessor, written = Assessor(live, mrn_system_of(reader.program)), 0
    for entry, explanation in reader.every_risk(live, format="ndjson"):
        file.write(msgspec.json.encode(assessor.resource(entry, explanation)) + b"\n")
        written += 1
    return written
