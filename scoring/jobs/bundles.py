"""Making a site bundle as a job."""

from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.running import Run
from scoring.fingerprint_key import fingerprint_key
from scoring.models import OwnBundle
from scoring.sharing import export
from scoring.sharing.bundle import BUNDLE


def make_bundle(run: Run) -> None:
    own = OwnBundle.objects.filter(pk=run.job.subject_id).first()
    if own is None:
        raise InputError("This bundle has been deleted. Make a new one.")
    run.progress("Reading the cohort", 0)
    made = export.make_bundle(own.cohort.table(), own.order, fingerprint_key(), run.progress)
    with run.finishing():
        own.file = StoredFile.objects.store(own.program, "bundle.json", BUNDLE.to_json(made.bundle))
        own.notices = made.notices
        own.save(update_fields=["file", "notices"])
