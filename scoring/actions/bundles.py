"""Receiving, making and deleting site bundles."""

from django.db import models, transaction

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.actions import enqueue
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from cohorts.models import Cohort
from scoring.models import ORDER, Analysis, OwnBundle, SourceBundle
from scoring.sharing.bundle import BUNDLE, Bundle
from scoring.sharing.export import BundleOrder


class BundleEvent(models.TextChoices):
    RECEIVED = "scoring.bundle_received", "Added another site's bundle"
    ORDERED = "scoring.bundle_ordered", "Made a site bundle"
    DOWNLOADED = "scoring.bundle_downloaded", "Downloaded a site bundle"
    DELETED = "scoring.bundle_deleted", "Deleted a site bundle"


@transaction.atomic
def add_source(*, bundle: Bundle, program: Program, by: User) -> SourceBundle:
    """Store another site's bundle, unless the program already has it."""
    require_role(by, Role.ADMIN, program)
    source, created = SourceBundle.objects.get_or_create(
        program=program,
        checksum=bundle.source.checksum,
        defaults={
            "site": bundle.site,
            "by": by,
            "file": lambda: StoredFile.objects.store(
                program, "source.json", BUNDLE.to_json(bundle)
            ),
        },
    )
    if created:
        audit.record(BundleEvent.RECEIVED, by=by, program=program, subject=source)
    return source


@transaction.atomic
def delete_source(*, source: SourceBundle, by: User) -> None:
    """Delete a source. Refused while an analysis names it, which could then not be repeated."""
    require_role(by, Role.ADMIN, source.program)
    analyses = Analysis.objects.filter(program=source.program)
    if user := analyses.filter(stored_settings__contains=source.checksum).first():
        raise InputError(f"This bundle cannot be deleted, because {user} rests on it.")
    _delete(source, by)


@transaction.atomic
def order_bundle(*, cohort: Cohort, order: BundleOrder, by: User) -> OwnBundle:
    program = cohort.program
    require_role(by, Role.ADMIN, program)
    cohort.require_stored()
    own = OwnBundle.objects.create(
        program=program, cohort=cohort, stored_order=ORDER.to_json(order).decode(), by=by
    )
    own.job = enqueue("scoring.make_bundle", program=program, by=by, subject_id=own.pk)
    own.save(update_fields=["job"])
    audit.record(BundleEvent.ORDERED, by=by, program=program, subject=own, cohort=cohort.pk)
    return own


@transaction.atomic
def delete_own_bundle(*, own: OwnBundle, by: User) -> None:
    require_role(by, Role.ADMIN, own.program)
    own = OwnBundle.objects.select_for_update().get(pk=own.pk)
    if own.job and own.job.is_active:
        raise InputError("This bundle is still being made. Cancel it first.")
    _delete(own, by)


def _delete(bundle: OwnBundle | SourceBundle, by: User) -> None:
    audit.record(BundleEvent.DELETED, by=by, program=bundle.program, subject=bundle)
    bundle.delete()
    if bundle.file:
        bundle.file.discard()
