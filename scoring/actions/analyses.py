"""Starting and deleting analyses."""

from typing import Any

from django.db import models, transaction

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.jobs.actions import enqueue
from asthma_portal.jobs.models import Job
from asthma_portal.jobs.shards import drop_shards
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Role, User
from cohorts.models import Cohort
from scoring.code_version import code_version
from scoring.fingerprint_key import fingerprint_key
from scoring.models import Analysis, Output, OwnBundle, Part, SourceBundle
from scoring.risk.screening import protected_named
from scoring.risk.split import require_outcomes
from scoring.settings.analysis import Settings
from scoring.settings.stored import SETTINGS, StoredSettings
from scoring.sharing.fingerprint import fingerprinted, require_other_patients

MODEL_PARTS = (Part.MODEL, Part.FIT, Part.RANKING)
RULE_PARTS = (Part.PLAN, Part.MINED)


class AnalysisEvent(models.TextChoices):
    STARTED = "scoring.started", "Started an analysis"
    LET_IN = "scoring.let_in", "Let protected columns into a model"
    DOWNLOADED = "scoring.downloaded", "Downloaded a file of an analysis"
    DELETED = "scoring.deleted", "Deleted an analysis"


@transaction.atomic
def start_analysis(
    *,
    cohort: Cohort,
    by: User,
    settings: Settings | None = None,
    workers: int = 1,
    earlier: Analysis | None = None,
) -> Analysis:
    """Create an analysis and queue it, reusing stages that this code ran on the same settings.

    A re-mine names the `earlier` analysis, and keeps its model whichever version trained it.
    """
    program = cohort.program
    require_role(by, Role.ADMIN, program)
    cohort.require_stored()
    settings = settings or Settings()
    require_outcomes(cohort.labelled, cohort.events, cohort.layout)
    let_in = protected_named(cohort.layout, settings.model.let_in)
    if earlier is None:
        _require_other_patients(cohort, settings)
    analysis = Analysis.objects.create(
        program=program,
        cohort=cohort,
        stored_settings=SETTINGS.to_json(StoredSettings.of(settings)).decode(),
        workers=workers,
        by=by,
    )
    Output.objects.bulk_create(
        Output(analysis=analysis, part=output.part, file_id=output.file_id, made_by=output.made_by)
        for output in _reusable(cohort, settings, earlier)
    )
    queue_stages(analysis)
    audit.record(AnalysisEvent.STARTED, by=by, program=program, subject=analysis, cohort=cohort.pk)
    if let_in and earlier is None:
        details: dict[str, Any] = {
            "columns": ", ".join(let_in),
            "reason": settings.model.let_in_reason,
        }
        audit.record(AnalysisEvent.LET_IN, by=by, program=program, subject=analysis, **details)
    return analysis


@transaction.atomic
def delete_analysis(*, analysis: Analysis, by: User) -> None:
    """Delete an analysis and its own files. Refused while a release or a record rests on it."""
    require_role(by, Role.ADMIN, analysis.program)
    analysis = Analysis.objects.select_for_update().get(pk=analysis.pk)
    if any(job.is_active for job in analysis.unfinished_jobs):
        raise InputError(f"{analysis} is still running. Cancel it first.")
    audit.record(AnalysisEvent.DELETED, by=by, program=analysis.program, subject=analysis)
    files = analysis.files().values()
    drop_shards(analysis)
    try:
        analysis.delete()
    except models.ProtectedError as error:
        kinds = sorted({str(each._meta.verbose_name) for each in error.protected_objects})
        raise InputError(
            f"{analysis} cannot be deleted, because a {' and a '.join(kinds)} rests on it."
        ) from None
    for file in files:
        file.discard()


def queue_stages(analysis: Analysis, after: Job | None = None) -> None:
    """Queue the job that runs whichever stages the analysis still lacks."""
    analysis.job = enqueue(
        "scoring.analyze",
        program=analysis.program,
        by=analysis.by,
        subject_id=analysis.pk,
        after=after,
    )
    analysis.save(update_fields=["job"])


def _require_other_patients(cohort: Cohort, settings: Settings) -> None:
    """Refuse a source that was made from this cohort's patients.

    A bundle's own fingerprint may be absent, or under an old key. Its cohort tells, if kept.
    """
    for source in SourceBundle.named_in(settings, cohort.program):
        bundle, key = source.bundle(), fingerprint_key()
        require_other_patients(bundle, cohort.table(), key)
        for own in OwnBundle.objects.exclude(file=None):
            if own.order.site == bundle.site and own.bundle().source == bundle.source:
                again = fingerprinted(bundle, own.cohort.table(), key)
                require_other_patients(again, cohort.table(), key)


def _reusable(cohort: Cohort, settings: Settings, earlier: Analysis | None) -> list[Output]:
    finished = Analysis.objects.finished().filter(cohort=cohort)
    same_model = [each for each in finished if each.settings.model == settings.model]
    current = Output.objects.filter(made_by=code_version())
    if earlier in same_model:
        trained = Output.objects.filter(analysis=earlier, part=Part.MODEL).first()
    else:
        trained = current.filter(analysis__in=same_model, part=Part.MODEL).first()
    if trained is None:
        return []
    same_rules = [each for each in same_model if each.settings.mines_like(settings)]
    mined = current.filter(
        analysis__in=same_rules, analysis__outputs__file=trained.file_id, part=Part.MINED
    ).first()
    outputs = list(trained.analysis.outputs.filter(part__in=MODEL_PARTS))
    return outputs + (list(mined.analysis.outputs.filter(part__in=RULE_PARTS)) if mined else [])
