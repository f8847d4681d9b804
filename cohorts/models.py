"""Cohorts, their patients, and the uploads that they are made from."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import starmap
from typing import TYPE_CHECKING
from uuid import uuid4

from django.db import connection, models
from django.urls import reverse

from asthma_portal.caching import cached, cached_property
from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.inserting import insert_columns
from asthma_portal.jobs.models import BaseShard, Job
from asthma_portal.programs.models import Program, User
from asthma_portal.selecting import select_columns
from cohorts.records.codes.mapping import LONGEST_CODE, MappedCode, Tally, changed_codes
from cohorts.source_kinds import CLAIMS, KINDS, OMOP, SourceKind

if TYPE_CHECKING:
    from cohorts.happenings import Happenings
    from cohorts.patient_table import Layout, PatientTable
    from cohorts.records.options import BuildOptions
    from cohorts.records.record_file import RecordFile
    from cohorts.records.report import Report
    from cohorts.tables.previewing.preview import Preview

TABLES_CACHED = 2
FEW_PATIENTS, PATIENTS_PER_BATCH = 20_000, 100_000
UPLOAD_HOURS = 24


class Cohort(models.Model):
    """An imported table of patient-periods. It never changes.

    Whatever needs a cohort refers to it with PROTECT, and so keeps it from being deleted.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    as_of = models.DateField("date of the data")
    file = models.OneToOneField(StoredFile, models.PROTECT, related_name="+")
    records = models.OneToOneField(StoredFile, models.PROTECT, null=True, related_name="+")
    happenings_file = models.OneToOneField(StoredFile, models.PROTECT, null=True, related_name="+")
    report_json = models.TextField(blank=True, help_text="What was found in its extract.")
    layout_json = models.TextField(help_text="As in the file, so that pages need not open it.")
    rows = models.PositiveIntegerField()
    patients = models.PositiveIntegerField()
    current_patients = models.PositiveIntegerField(null=True, help_text="Whom a refresh ranks.")
    labelled = models.PositiveIntegerField(help_text="Rows whose outcome is known.")
    events = models.PositiveIntegerField(help_text="Rows with a poor outcome.")
    periods = models.JSONField(help_text="Each period's label, rows, labelled rows and events.")
    ranges = models.JSONField(help_text="Each feature's missing rows, and its range in words.")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("cohorts:cohort", args=[self.program.slug, self.pk])

    def require_stored(self) -> None:
        """Refuse a cohort that has been deleted. It cannot be until the transaction ends."""
        self.program.locked(pause_work=False)
        if not Cohort.objects.filter(pk=self.pk).exists():
            raise InputError(f"The cohort “{self}” has been deleted.")

    @property
    def current(self) -> int:
        """Rows whose outcome is not known yet."""
        return self.rows - self.labelled

    @property
    def outcome_rate(self) -> float | None:
        return self.events / self.labelled if self.labelled else None

    @cached_property
    def layout(self) -> "Layout":
        from cohorts.patient_table import COHORT

        return COHORT.from_json(self.layout_json.encode())

    @cached_property
    def report(self) -> "Report | None":
        from cohorts.report_format import REPORT

        return REPORT.from_json(self.report_json.encode()) if self.report_json else None

    @property
    def kind(self) -> SourceKind | None:
        """The kind of records that it was built from; None for a table."""
        return KINDS[self.report.source] if self.report else None

    @property
    def run_out_days(self) -> int:
        return self.report.options.run_out_days if self.report and self.kind == CLAIMS else 0

    @property
    def remapped_codes(self) -> list[str]:
        """The codes whose mapping has changed since it was built from records."""
        now = CodeMapping.objects.of(self.program)
        return changed_codes(self.report.options.mapping, now) if self.report else []

    def record_file(self) -> "RecordFile | None":
        """The records behind the features. Only a cohort built from records has them."""
        return _record_file(Content(self.records.sha256, self.records)) if self.records else None

    def happenings(self) -> "Happenings":
        """What happened to its patients lately, by its records or else by its columns of dates."""
        from cohorts.happenings import Happenings

        if self.happenings_file:
            return Happenings.from_bytes(self.happenings_file.read())
        return Happenings.of_table(self.table_without_features())

    def table(self) -> "PatientTable":
        """Shared by the whole process, so never change it in place."""
        return _table(Content(self.file.sha256, self.file))

    def table_like(self, trained: "Cohort") -> "PatientTable":
        """The table to score, with the features of the cohort that a model learned from.

        It is read for the one use. Of records, whose earlier years are most rows, only the last is.
        """
        from cohorts.patient_table import PatientTable
        from cohorts.tables.reading.conforming import conformed

        read = PatientTable.last_period_from_bytes if self.report else PatientTable.from_bytes
        return conformed(read(self.file.read()), trained.table())

    def table_without_features(self) -> "PatientTable":
        """Every row's keys and FHIR ID, which are a small part of the table."""
        from cohorts.patient_table import PatientTable

        return PatientTable.without_features_from_bytes(self.file.read())


@dataclass(frozen=True)
class Content:
    """A cache key that stands for the bytes, whichever row holds them."""

    sha256: str
    file: StoredFile = field(compare=False)


@cached(TABLES_CACHED)
def _table(content: Content) -> "PatientTable":
    from cohorts.patient_table import PatientTable

    return PatientTable.from_bytes(content.file.read())


@cached(TABLES_CACHED)
def _record_file(content: Content) -> "RecordFile":
    from cohorts.records.record_file import RecordFile

    return RecordFile(content.file.read())


class Upload(models.Model):
    """A file on its way to becoming a cohort. It holds patient data, so it is not kept for long.

    Only `job`, the latest, may act on it. The files and the preview go as soon as it is imported.
    While workers share its build it has `shards`, then a `survey`, and `job` is yet to finish.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    as_of = models.DateField(null=True)
    file = models.OneToOneField(StoredFile, models.PROTECT, null=True, related_name="+")
    dictionary = models.OneToOneField(StoredFile, models.PROTECT, null=True, related_name="+")
    survey = models.OneToOneField(StoredFile, models.PROTECT, null=True, related_name="+")
    preview_json = models.TextField(blank=True)
    options_json = models.TextField(blank=True, help_text="Only an extract of records has options.")
    source = models.CharField(max_length=20, blank=True, help_text="Its kind.")
    refusal = models.TextField(blank=True, help_text="Why the extract could not be used.")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    cohort = models.OneToOneField(Cohort, models.CASCADE, null=True, related_name="+")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        page = "cohorts:extract" if self.kind else "cohorts:preview"
        return reverse(page, args=[self.program.slug, self.pk])

    @property
    def kind(self) -> SourceKind | None:
        """Its kind of records; None for a table. An older upload with options is OMOP."""
        return KINDS.get(self.source, OMOP if self.options_json else None)

    @property
    def expires_at(self) -> datetime:
        return self.created_at + timedelta(hours=UPLOAD_HOURS)

    @property
    def is_busy(self) -> bool:
        return self.job is not None and self.job.is_active

    @cached_property
    def preview(self) -> "Preview | None":
        from cohorts.tables.previewing.preview import PREVIEW

        return PREVIEW.from_json(self.preview_json.encode()) if self.preview_json else None

    @property
    def options(self) -> "BuildOptions":
        from cohorts.records.options import OPTIONS

        return OPTIONS.from_json(self.options_json.encode())


class Batch(BaseShard):
    """Some of an extract's patients, with their records in `given`."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="shards")
    given = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["upload", "number"], name="each_batch_once")]

    def __str__(self) -> str:
        return f"Batch {self.number + 1}"

    def files(self) -> list[StoredFile]:
        return [self.given, *super().files()]


class CodeMappingManager(models.Manager["CodeMapping"]):
    def of(self, program: Program) -> tuple[MappedCode, ...]:
        rows = self.filter(program=program).values_list("kind", "code", "meaning")
        return tuple(sorted(starmap(MappedCode, rows)))

    def meanings(self, program: Program, kind: str) -> dict[str, str]:
        return {each.code: each.meaning for each in self.of(program) if each.kind == kind}


class CodeMapping(models.Model):
    """What one of a site's own codes means, in every later build."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=20)
    code = models.CharField(max_length=LONGEST_CODE)
    meaning = models.CharField(max_length=40)

    objects = CodeMappingManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["program", "kind", "code"], name="each_code_mapped_once"
            )
        ]

    def __str__(self) -> str:
        return self.code


class RefusedTally(models.Model):
    """One kind's codes in the latest build, which was refused and so left no cohort."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    tally_json = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.tally.title

    @property
    def tally(self) -> Tally:
        from cohorts.report_format import TALLY

        return TALLY.from_json(self.tally_json.encode())


def _with_random_keys(ids: list[str]) -> list[tuple[str, str]]:
    """Each ID with a key as `uuid4` makes them.

    Many are grouped by how their keys begin, so that each statement rewrites few index pages.
    """
    drawn = bytearray(secrets.token_bytes(16 * len(ids)))
    drawn[6::16] = bytes(byte & 0x0F | 0x40 for byte in drawn[6::16])
    drawn[8::16] = bytes(byte & 0x3F | 0x80 for byte in drawn[8::16])
    pairs = list(zip(ids, drawn.hex(" ", 16).split(), strict=True))
    return sorted(pairs, key=lambda pair: pair[1][0]) if len(ids) > FEW_PATIENTS else pairs


class PatientManager(models.Manager["Patient"]):
    def register(self, program: Program, ids: Sequence[str]) -> list[int]:
        """The primary key for each ID. Those who are new to the program are added."""
        known = self.keys(program)
        if new := sorted(set(ids).difference(known)):
            for start in range(0, len(new), PATIENTS_PER_BATCH):
                batch = _with_random_keys(new[start : start + PATIENTS_PER_BATCH])
                columns: dict[str, Sequence[object]] = {
                    "program_id": [program.pk] * len(batch),
                    "record_number": [id for id, _ in batch],
                    "key": [key for _, key in batch],
                    "fhir_id": [""] * len(batch),
                }
                insert_columns(Patient, columns, skip_known=True)
            known = self.keys(program)
        return [known[id] for id in ids]

    def set_fhir_ids(self, program: Program, ids: Mapping[str, str]) -> None:
        """Gives known patients these FHIR IDs, by record number. An earlier holder loses it."""
        taken, changed = set(ids.values()), {}
        known = self.filter(program=program).values_list("pk", "record_number", "fhir_id")
        for pk, record_number, held in known if ids else ():
            if (new := ids.get(record_number, "" if held in taken else held)) != held:
                changed[pk] = new
        # All are cleared first, so that two can swap. bulk_update would take minutes.
        update = f"UPDATE {self.model._meta.db_table} SET fhir_id = %s WHERE id = %s"
        with connection.cursor() as cursor:
            cursor.executemany(update, [("", pk) for pk in changed])
            cursor.executemany(update, [(new, pk) for pk, new in changed.items()])

    def with_fhir_id(self, fhir_id: str) -> "models.QuerySet[Patient]":
        """At most one in each program. Blanks are excluded as in the index, so that it is used."""
        return self.exclude(fhir_id="").filter(fhir_id=fhir_id)

    def keys(self, program: Program) -> dict[str, int]:
        ids, keys = select_columns(self.filter(program=program), "record_number", "pk")
        return dict(zip(ids, keys, strict=True))


class Patient(models.Model):
    """One person in a program. URLs and the audit log carry `key`, never the site's own ID."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+", db_index=False)
    key = models.UUIDField(default=uuid4, unique=True, editable=False)
    record_number = models.CharField("patient ID", max_length=200)
    fhir_id = models.CharField("FHIR ID", max_length=200, blank=True)

    objects = PatientManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["program", "record_number"], name="each_patient_once"),
            models.UniqueConstraint(
                fields=["fhir_id", "program"],
                condition=~models.Q(fhir_id=""),
                name="each_fhir_id_once",
            ),
        ]

    def __str__(self) -> str:
        return str(self.key)
