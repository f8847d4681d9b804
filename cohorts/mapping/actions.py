"""Mapping a program's codes, and handing the mapping to each of its builds."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.db import models, transaction

from asthma_portal import audit
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from cohorts.models import CodeMapping, RefusedTally
from cohorts.records.codes.mapping import Kind, RefusedWithUnknownVisits, Tally
from cohorts.records.options import BuildOptions
from cohorts.report_format import TALLY


class MappingEvent(models.TextChoices):
    MAPPED = "cohorts.mapped_code", "Mapped a code"
    UNMAPPED = "cohorts.unmapped_code", "Removed a code's mapping"


@transaction.atomic
def map_codes(*, program: Program, kind: Kind, meanings: Mapping[str, str], by: User) -> int:
    """Gives each code its meaning; a blank one removes the mapping. Returns how many changed."""
    require_role(by, Role.ADMIN, program)
    stored = CodeMapping.objects.meanings(program.locked(pause_work=False), kind)
    changes = {code: new for code, new in meanings.items() if new != stored.get(code, "")}
    for code, meaning in changes.items():
        key: dict[str, Any] = {"program": program, "kind": kind, "code": code}
        if meaning:
            CodeMapping.objects.update_or_create(defaults={"meaning": meaning}, **key)
        else:
            CodeMapping.objects.filter(**key).delete()
        audit.record(
            MappingEvent.MAPPED if meaning else MappingEvent.UNMAPPED,
            by=by,
            program=program,
            kind=kind,
            code=code,
            meaning=meaning or "not mapped",
            was=stored.get(code, "not mapped"),
        )
    return len(changes)


@contextmanager
def program_mapping(program: Program, options: BuildOptions) -> Iterator[BuildOptions]:
    """The options for a build, with the mapping as it is now.

    A refused build leaves no cohort, so its codes are kept for the page until one succeeds.
    """
    try:
        yield replace(options, mapping=CodeMapping.objects.of(program))
    except RefusedWithUnknownVisits as error:
        _keep_refused(program, error.recognition)
        raise
    _keep_refused(program, ())


@transaction.atomic
def _keep_refused(program: Program, recognition: tuple[Tally, ...]) -> None:
    RefusedTally.objects.filter(program=program.locked(pause_work=False)).delete()
    for each in recognition:
        RefusedTally.objects.create(program=program, tally_json=TALLY.to_json(each).decode())
