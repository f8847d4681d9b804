"""Celery carries job IDs to workers. It may lose or repeat one; the job row makes up for both."""

import logging

from celery import Celery
from django.conf import settings
from django.utils.crypto import salted_hmac
from kombu.exceptions import OperationalError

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
    """Installations that share a server keep their own keys. No page waits long for Redis."""
    installation = salted_hmac("broker", "", algorithm="sha256").hexdigest()[:12]
    return {"global_keyprefix": f"{installation}:", "max_retries": 0, "socket_connect_timeout": 2}


app = celery_for(settings.CELERY_BROKER_URL)


def declare_queues() -> None:
    """Processes that start together would race to create the embedded broker's tables."""
    if settings.CELERY_BROKER_URL.startswith(EMBEDDED):
        with app.connection_for_write() as broker:
            for queue in QUEUES:
                broker.default_channel.queue_declare(queue)


def send(job: Job) -> None:
    try:
        app.send_task(TASK, args=[job.pk], queue=job.spec.queue)
    except OperationalError:
        logger.warning("The broker did not take job %s. It will be sent again.", job.pk)
