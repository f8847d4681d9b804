"""An entry and its patient as one plain tuple, which loads several times faster than models."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from care.models import Entry
from care.worklist.explaining import complete_reasons, reasons_not_stored

OF_THE_ENTRY = ("patient_id", "name", "rank", "risk", "exclusion", "first_reason")


class ListedPatient(NamedTuple):
    patient: int
    name: str
    rank: int | None
    risk: float | None
    exclusion: str
    first_reason: str
    key: UUID
    record_number: str
    status: str | None
    listed_at: datetime | None

    @classmethod
    def of(cls, entry: Entry) -> "ListedPatient":
        complete_reasons([entry])
        own = [getattr(entry, name) for name in OF_THE_ENTRY]
        patient, work = entry.patient, entry.enrollment
        return cls._make([*own, patient.key, patient.record_number, work.status, work.listed_at])

    @classmethod
    def each_of(cls, entries: QuerySet[Entry]) -> list["ListedPatient"]:
        """The lines of these entries, which are of one worklist."""
        joined = ("key", "record_number", "enrollment__status", "enrollment__listed_at")
        rows = entries.values_list(*OF_THE_ENTRY, *(f"patient__{name}" for name in joined))
        lines = list(map(cls._make, rows))
        if (first := entries.first()) is None:
            return []
        found = reasons_not_stored(first.worklist, ((e.rank, e.first_reason) for e in lines))
        return [e._replace(first_reason=found[e.rank]) if e.rank in found else e for e in lines]
