"""What happened to patients lately, in one form for every source. A refresh finds what is new."""

from dataclasses import dataclass, field
from typing import Self

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.formats import Format, Upgrade
from cohorts.outcome_history import SPANS, Definition, OutcomeHistory
from cohorts.patient_table import PatientTable

ED_VISIT, STAY, HOSPITAL_VISIT = "ed_visit", "stay", "hospital_visit"
DEATH, URGENT_CHECK = "death", "urgent_check"
HOSPITAL = (ED_VISIT, STAY, HOSPITAL_VISIT)
UNDATED_DEATH = "Died, date unknown; last seen"
"""What a death without a date is called. Its `day` is that of the last visit."""
DAYS_BACK = 365
DAYS_AHEAD = 31
"""Clocks differ, and feeds run ahead. A date further ahead than this is a mistake or a plan."""

SCHEMA = pa.schema(
    {
        **dict.fromkeys(["id", "kind", "what"], pa.string()),
        **dict.fromkeys(["day", "until"], pa.date32()),
        "source": pa.int64(),
        "for_condition": pa.bool_(),
    }
)
IN_A_TABLE = {
    "death_date": (DEATH, "Died"),
    "last_hospital_visit": (HOSPITAL_VISIT, "Hospital visit"),
}


@dataclass(frozen=True)
class KindsCovered:
    """The kinds of happening that the data would tell of, if there were any."""

    kinds: tuple[str, ...]
    outcomes: Definition = ""
    survivors: dict[str, str] = field(default_factory=dict)


HAPPENINGS = Format("happenings", KindsCovered, (Upgrade(), Upgrade()))


@dataclass(frozen=True, eq=False)
class Happenings:
    """`rows` follow SCHEMA. `source` stands for the record's own ID, or is 0 if it has none.

    Records also give `outcomes`, which are stored as further rows with no `what`. `survivors`
    has the ID of the patient into whom each FHIR ID has been merged.
    """

    kinds: tuple[str, ...]
    rows: pa.Table
    outcomes: OutcomeHistory = field(default_factory=OutcomeHistory)
    survivors: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_table(cls, table: PatientTable) -> Self:
        """From a table's columns of dates. The visits that a site lists count for the condition."""
        named = {role: each for role, each in IN_A_TABLE.items() if role in table.keys}
        parts = [SCHEMA.empty_table()]
        for role, (kind, what) in named.items():
            latest = table.keys.dropna(subset=role).groupby("id")[role].max()
            cells = {"id": latest.index, "kind": kind, "what": what, "day": latest, "until": latest}
            rows = pd.DataFrame(cells).assign(source=0, for_condition=kind == HOSPITAL_VISIT)
            parts.append(pa.Table.from_pandas(rows, SCHEMA, preserve_index=False))
        return cls(tuple(kind for kind, _ in named.values()), pa.concat_tables(parts))

    def to_bytes(self) -> bytes:
        rows = pa.concat_tables([self.rows, self.outcomes.rows], promote_options="default")
        coverage = KindsCovered(self.kinds, self.outcomes.definition, self.survivors)
        return HAPPENINGS.to_parquet(coverage, rows)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        coverage, rows = HAPPENINGS.from_parquet(data)
        told = pc.field("what").is_valid()
        outcomes = rows.filter(~told).select(SPANS.names).replace_schema_metadata()
        history = OutcomeHistory(coverage.outcomes, outcomes)
        return cls(coverage.kinds, rows.filter(told), history, coverage.survivors)
