"""The audit events of the workbench."""

from django.db import models


class CurationEvent(models.TextChoices):
    EDITED = "curation.edited", "Edited the draft"
    EXPORTED = "curation.exported", "Exported knowledge"
    DOWNLOADED = "curation.downloaded", "Downloaded a release's rules"
    PUBLISHED = "curation.published", "Published a release"
    RESTORED = "curation.restored", "Restored a release"
    COMPARED = "curation.compared", "Saw the patients whose reasons would change"
    GAVE_FEEDBACK = "curation.gave_feedback", "Gave feedback on a reason"
    CLOSED_FEEDBACK = "curation.closed_feedback", "Closed feedback on a reason"
