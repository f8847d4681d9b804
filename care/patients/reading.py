"""Every read of patients for someone to see. Each writes its own line in the audit log."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from django.db.models import F

from asthma_portal import audit
from asthma_portal.programs.models import Program, User
from care.audit_events import CareEvent
from care.models import Activity, Entry, Worklist
from care.patients.decision_records import DECISION_RECORD, DecisionRecord
from care.worklist.explaining import explain_ranks
from care.worklist.export import ExportRows, export_rows
from care.worklist.listing import entries_by_key
from cohorts.from_records.history import History, history_of
from scoring.worklist.explanations import Explanation, Explanations

PAST_RISKS_SHOWN = 5


@dataclass(frozen=True)
class PatientReading:
    """One patient as a worklist has them. `explanations` has their row, if they are ranked."""

    entry: Entry
    explanations: Explanations

    @cached_property
    def explanation(self) -> Explanation | None:
        return next(iter(self.explanations), None)

    def age(self) -> str:
        """A ranked patient's age. Blank unless the cohort names its age column."""
        table, [row] = self.explanations.ranking.table, self.explanations.rows
        name = table.layout.columns.age
        if name is None or name not in table.values:
            return ""
        age: Any = table.value(row, name)
        if pd.isna(age):
            return ""
        return age if isinstance(age, str) else str(int(age))

    def earlier_period(self) -> str:
        """The label of a ranked patient's last period, if the worklist has a later one."""
        table, [row] = self.explanations.ranking.table, self.explanations.rows
        own = table.layout.periods[table.period[row]].label if table.layout.periods else ""
        return "" if own == self.entry.worklist.period else own

    def past_risks(self) -> list[dict[str, Any]]:
        """The patient's risk in each of the last few cohorts that had them, oldest first."""
        patient = self.entry.patient
        own = Entry.objects.filter(patient=patient, worklist__in_history=True, rank__gt=0)
        dated = own.values(
            "risk", as_of=F("worklist__dated"), release=F("worklist__release__number")
        )
        return [dict(each) for each in dated.order_by("-as_of", "-pk")[:PAST_RISKS_SHOWN]][::-1]


@dataclass(frozen=True)
class Reader:
    """Who is reading a program's patients. Only `_audit` needs to know that it is a user."""

    program: Program
    user: User

    def patient(self, entry: Entry) -> PatientReading:
        """Read a patient's risk and its explanation."""
        self._audit(CareEvent.PATIENT_VIEWED, patient=entry.patient.key)
        ranks = [entry.rank] if entry.rank else []
        return PatientReading(entry, explain_ranks(entry.worklist, ranks))

    def records(self, entry: Entry) -> History | None:
        """Read a patient's source records. None if the cohort has none."""
        worklist = entry.worklist
        period = worklist.period if worklist.from_test_rows else None
        history = history_of(worklist.require_cohort(), entry.patient.record_number, period)
        if history is not None:
            self._audit(CareEvent.RECORDS_VIEWED, patient=entry.patient.key)
        return history

    def decision(self, activity: Activity) -> DecisionRecord:
        """Read what was on screen when a decision or a referral was made."""
        self._audit(CareEvent.PATIENT_VIEWED, patient=activity.enrollment.patient.key)
        return DECISION_RECORD.from_json(bytes(activity.shown or b""))

    def entries(self, keys: list[int]) -> list[Entry]:
        """Read these entries of a worklist, in this order."""
        if entries := entries_by_key(keys):
            self._audit(CareEvent.WORKLIST_VIEWED, listed=[each.patient.key for each in entries])
        return entries

    def export(self, worklist: Worklist, keys: list[int], *, view: str, format: str) -> ExportRows:
        """Read these entries as the rows of a file. `view` and `format` are for the log."""
        table = export_rows(worklist, keys)
        self._audit(
            CareEvent.EXPORTED, listed=table.patients, view=view, rows=len(keys), format=format
        )
        return table

    def _audit(self, event: CareEvent, **fields: Any) -> None:
        audit.record(event, by=self.user, program=self.program, **fields)
