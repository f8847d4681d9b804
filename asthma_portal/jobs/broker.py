"""Celery carries job IDs to workers. It may lose or repeat one; the job row makes up for both."""

import logging

from celery import Celery
from django.conf import settings
from django.utils.crypto import salted_hmac
from kombu.exceptions import OperationalError

from asthma_portal.jobs.models import Job

TASK = "asthma_portal.run_job"
logger = logging.getLogger(__name__)


def _transport_options() -> dict[str, object]:
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        return {}
    # Installations that share a Redis server must never take each other's job IDs.
    installation = salted_hmac("broker", "", algorithm="sha256").hexdigest()[:12]
    return {"global_keyprefix": f"{installation}:", "max_retries": 0, "socket_connect_timeout": 2}


app = Celery("asthma_portal", broker=settings.CELERY_BROKER_URL, fixups=[])
app.conf.update(
    broker_connection_max_retries=None,
    broker_transport_options=_transport_options(),
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)


def send(job: Job) -> None:
    try:
        app.send_task(TASK, args=[job.pk], queue=job.spec.queue)
    except OperationalError:
        logger.warning("The broker did not take job %s. It will be sent again.", job.pk)
