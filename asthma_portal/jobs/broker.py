"""Celery carries job IDs to workers. It may lose or repeat one; the job row makes up for both."""

import logging
import threading

from celery import Celery
from django.conf import settings
from django.utils.crypto import salted_hmac

from asthma_portal.jobs.models import QUEUES, Job

TASK = "asthma_portal.run_job"
EMBEDDED = "sqla+"
logger = logging.getLogger(__name__)


def celery_for(url: str) -> Celery:
    celery = Celery("asthma_portal", broker=url, fixups=[])
    celery.conf.update(
        broker_connection_max_retries=None,
        broker_transport_options={} if url.startswith(EMBEDDED) else _redis_options(),
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_prefetch_multiplier=1,
    )
    return celery


def _redis_options() -> dict[str, object]:
    """Redis options: a key prefix for this installation, and timeouts."""
    installation = salted_hmac("broker", "", algorithm="sha256").hexdigest()[:12]
    patience = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 3}
    return {"global_keyprefix": f"{installation}:", **patience}


app = celery_for(settings.CELERY_BROKER_URL)


def declare_queues() -> None:
    """Create the queues before any worker starts.

    Processes that start together would race to create the embedded broker's tables.
    """
    if settings.CELERY_BROKER_URL.startswith(EMBEDDED):
        with app.connection_for_write() as broker:
            for queue in QUEUES:
                broker.default_channel.queue_declare(queue)
            session = broker.default_channel.session
            session.close()
            session.get_bind().dispose()  # An open SQLite file must not be carried across a fork.


def send(job: Job) -> None:
    """Send a job's ID to the broker from another thread, so that no caller waits."""
    threading.Thread(target=_send, args=(job.pk, job.spec.queue)).start()


def _send(job_id: int, queue: str) -> None:
    try:
        app.send_task(TASK, args=[job_id], queue=queue)
    except Exception as error:  # Each transport has errors of its own, and the remedy is the same.
        cause = type(error).__name__
        logger.warning("The broker did not take job %s (%s). It will be sent again.", job_id, cause)
