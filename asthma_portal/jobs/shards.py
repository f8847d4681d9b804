"""Work that workers share: a job for each shard, and the last to finish queues the conclusion.

The shards belong to one row, their `owner`, which has them as `shards`.
"""

from typing import Any

from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.actions import enqueue
from asthma_portal.jobs.models import BaseShard, Job


def queue_shard(shard: BaseShard, kind: str, after: Job) -> None:
    """The job's subject is the shard."""
    shard.job = enqueue(kind, program=after.program, by=after.by, subject_id=shard.pk, after=after)
    shard.save(update_fields=["job"])


def store_result(owner: Any, shard: BaseShard, result: bytes) -> bool:
    """Whether it was the last. Call this as the shard's job is `finishing`."""
    # The lock makes shards that end together take turns, so that just one sees none left.
    type(owner).objects.select_for_update(no_key=True).get(pk=owner.pk)
    shard.file = StoredFile.objects.store(owner.program, "shard", result)
    shard.save(update_fields=["file"])
    return not owner.shards.filter(file=None).exists()


def drop_shards(owner: Any) -> None:
    """Deletes them with their files."""
    for shard in owner.shards.all():
        files = shard.files()
        shard.delete()
        for file in files:
            file.discard()
