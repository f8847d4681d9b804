"""The part of each worklist's job that follows the earlier lists."""

from asthma_portal.files.models import StoredFile
from care.models import Monitoring, Worklist
from care.monitoring.history import history_with


def monitor(worklist: Worklist, after: Worklist | None) -> Monitoring:
    """The row to save as a written worklist goes live. It carries on from `after`."""
    history = history_with(worklist, after)
    file = StoredFile.objects.store(worklist.program, "outcomes", history.to_bytes())
    return Monitoring(worklist=worklist, outcomes=file)
