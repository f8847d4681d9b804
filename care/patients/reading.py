"""Every read of patients for someone to see. Each writes its own line in the audit log."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeVar
from uuid import UUID

import pandas as pd
from django.db import transaction
from django.db.models import Model, OuterRef, QuerySet, Subquery

from asthma_portal import audit
from asthma_portal.audit.models import AuditEvent
from asthma_portal.caching import cached_property
from asthma_portal.files.models import StoredFile
from asthma_portal.programs.models import Program, User
from care.audit_events import CareEvent
from care.models import Activity, Entry, Worklist
from care.models.past_risks import risk_history
from care.patients.decision_records import DECISION_RECORD, DecisionRecord
from care.patients.header import leading
from care.patients.listed import ListedPatient
from care.workflow import Status
from care.worklist.explaining import explain_ranks
from care.worklist.export import ExportRows, export_rows
from care.worklist.files import EXPORTS, WRITERS
from care.worklist.listing import WorklistSearch, entries_by_key
from cohorts.from_records.history import History, history_of
from cohorts.models import Patient
from scoring.worklist.explanations import Explanation, Explanations

PAST_RISKS_SHOWN = 5
EXPLAINED_AT_ONCE = 2000
LONGEST_UNPACKED = 50

Row = TypeVar("Row", bound=Model)


def earlier_period(entry: Entry) -> str:
    """The label of a ranked patient's last period, if the worklist has a later one."""
    table = entry.worklist.ranking().table
    if not (entry.rank and table.layout.periods):
        return ""
    own = table.layout.periods[table.period[entry.rank - 1]].label
    return "" if own == entry.worklist.period else own


@dataclass(frozen=True)
class PatientReading:
    """One patient as a worklist has them. `explanations` has their row, if they are ranked."""

    entry: Entry
    explanations: Explanations

    @cached_property
    def explanation(self) -> Explanation | None:
        return next(iter(self.explanations), None)

    def leading_values(self) -> dict[str, str]:
        """Those of the header's leading facts that a ranked patient has among their features."""
        table, found = self.explanations.ranking.table, {}
        for row in self.explanations.rows:
            for name in table.values:
                fact = "Age" if name == table.layout.columns.age else leading(str(name))
                if fact and not pd.isna(value := table.value(row, str(name))):
                    found[fact] = value if isinstance(value, str) else str(int(value))
        return found

    def past_risks(self) -> list[dict[str, Any]]:
        """The patient's risk in each of the last few cohorts that had them, oldest first."""
        return risk_history(self.entry.patient_id)[-PAST_RISKS_SHOWN:]


@dataclass(frozen=True)
class Reader:
    """Who is reading a program's patients. It is a user, or another system."""

    program: Program
    who: User | audit.Client

    def patient(self, entry: Entry) -> PatientReading:
        """Read a patient's risk and its explanation."""
        self._audit(CareEvent.PATIENT_VIEWED, patient=entry.patient.key)
        ranks = [entry.rank] if entry.rank else []
        return PatientReading(entry, explain_ranks(entry.worklist, ranks))

    def patients(self, entries: Sequence[Entry]) -> list[tuple[Entry, Explanation | None]]:
        """Read several patients of one worklist. The unranked have no explanation."""
        if not entries:
            return []
        self._audit_list(CareEvent.WORKLIST_VIEWED, {e.patient_id: e.patient.key for e in entries})
        ranks = [each.rank for each in entries if each.rank]
        explained = iter(explain_ranks(entries[0].worklist, ranks))
        return [(each, next(explained) if each.rank else None) for each in entries]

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

    def open_questions(self) -> list[Activity]:
        """Read the questions that wait for a clinician, oldest first, each with `patient_name`."""
        live = Entry.objects.filter(worklist__is_live=True, patient=OuterRef("enrollment__patient"))
        asked = Activity.objects.filter(enrollment__program=self.program).open_questions()
        named = asked.annotate(patient_name=Subquery(live.values("name")))
        questions: list[Activity] = list(
            named.select_related("by", "enrollment__patient").reverse()
        )
        if patients := {each.enrollment.patient.key for each in questions}:
            self._audit(CareEvent.QUESTIONS_VIEWED, listed=patients)
        return questions

    def entries(self, keys: list[int]) -> list[Entry]:
        """Read these entries of a worklist, in this order."""
        if entries := entries_by_key(keys):
            self._audit(CareEvent.WORKLIST_VIEWED, listed=[each.patient.key for each in entries])
        return entries

    def lines(self, entries: QuerySet[Entry]) -> list[ListedPatient]:
        """Read many entries, without their explanations."""
        lines = ListedPatient.each_of(entries)
        self._audit_list(CareEvent.WORKLIST_VIEWED, {line.patient: line.key for line in lines})
        return lines

    def work(self, rows: QuerySet[Row], patient_of: Callable[[Row], Patient]) -> list[Row]:
        """Read enrollments, tasks or events."""
        patients = {each.pk: each.key for each in map(patient_of, rows)}
        self._audit_list(CareEvent.WORK_VIEWED, patients, what=rows.model._meta.verbose_name_plural)
        return list(rows)

    def changes(self, lines: QuerySet[AuditEvent]) -> list[tuple[AuditEvent, Patient | None]]:
        """Read whom these lines of the audit log are about."""
        found = Patient.objects.in_bulk({line.patient for line in lines} - {None}, field_name="key")
        patients = {each.pk: each.key for each in found.values()}
        self._audit_list(CareEvent.WORK_VIEWED, patients, what="changes")
        return [(line, found.get(line.patient)) for line in lines]

    def export(
        self, listing: WorklistSearch, keys: list[int], *, view: str, format: str
    ) -> ExportRows:
        """Read these entries as the rows of a file. `view` and `format` are for the log."""
        table = export_rows(listing, keys)
        self._audit_list(CareEvent.EXPORTED, table.patients, view=view, format=format)
        return table

    def download(self, export: StoredFile, *, rows: int) -> BinaryIO:
        """Open a file that a job wrote. The job's own line in the log names its patients."""
        path = export.path()
        self._audit(CareEvent.DOWNLOADED, rows=rows)
        return path.open("rb")

    def file(self, what: str, format: str) -> tuple[bytes, int]:
        """Read the whole "worklist" or all "activity" as a file, and count its patients."""
        assert isinstance(self.who, User), "Only a member exports a file."
        export = EXPORTS[what](self.program, self.who)
        data, patients = WRITERS[format](export), export.patients
        with transaction.atomic():
            self._audit(CareEvent.EXPORTED, roster=patients, what=what, format=format)
        return data, len(patients)

    def every_risk(self, worklist: Worklist, *, format: str) -> Iterator[tuple[Entry, Explanation]]:
        """Read the living, ranked patients for a file, in order, a batch at a time."""
        ranked = worklist.entries.filter(rank__gt=0).order_by("rank")
        living = ranked.exclude(patient__enrollment__status=Status.DIED)
        patients = dict(living.values_list("patient", "patient__key"))
        self._audit_list(CareEvent.EXPORTED, patients, what="worklist", format=format)
        for start in range(0, worklist.size, EXPLAINED_AT_ONCE):
            batch = ranked.filter(rank__gt=start, rank__lte=start + EXPLAINED_AT_ONCE)
            entries = [e for e in batch.select_related("patient") if e.patient_id in patients]
            ranks = (each.rank for each in entries if each.rank)
            yield from zip(entries, explain_ranks(worklist, ranks), strict=True)

    def _audit_list(self, event: CareEvent, patients: dict[int, UUID], **details: Any) -> None:
        """Audit a list of any length. `patients` has their keys, by primary key."""
        if patients:
            is_long = len(patients) > LONGEST_UNPACKED
            shown = {"roster": patients.keys()} if is_long else {"listed": patients.values()}
            with transaction.atomic():
                self._audit(event, patients=len(patients), **shown, **details)

    def _audit(self, event: CareEvent, **fields: Any) -> None:
        audit.record(event, by=self.who, program=self.program, **fields)
