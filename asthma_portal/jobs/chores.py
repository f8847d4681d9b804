"""Upkeep that workers do several times a minute. An app marks its own in its `chores` module."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import cache
from django.utils import timezone

from asthma_portal.files import checking
from asthma_portal.jobs.heartbeat import seconds_between_beats
from asthma_portal.jobs.models import REFUSAL_DAYS, Refusal
from asthma_portal.process import scratch

Chore = Callable[[], None]
CHORES: list[Chore] = [SessionStore.clear_expired, checking.discard_unreferenced]
logger = logging.getLogger(__name__)


def chore(function: Chore) -> Chore:
    CHORES.append(function)
    return function


def do_chores() -> None:
    """Do the chores that are due.

    Each worker sweeps its own machine. For the rest they take turns.
    """
    scratch.sweep()
    if cache.add("chores", True, seconds_between_beats()):
        for each in CHORES:
            try:
                each()
            except Exception:
                logger.exception("The chore %s failed.", each.__name__)


@chore
def forget_old_refusals() -> None:
    Refusal.objects.filter(job__ended_at__lt=timezone.now() - timedelta(REFUSAL_DAYS)).delete()
