"""Load what pages need before anyone asks. An app names its own in its `warming` module."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import cache

from django.conf import settings
from django.db import Error, connection
from django.template.loader import get_template
from django.utils.module_loading import autodiscover_modules

from asthma_portal.errors import InputError
from asthma_portal.pages.navigation import SECTIONS
from asthma_portal.programs.access import roles_for

# A function and its arguments. Each process calls it once, so new data must bring new arguments.
Load = tuple[Callable[..., object], *tuple[Hashable, ...]]
Finder = Callable[[], Iterable[Load]]

FINDERS: list[Finder] = []
SECONDS_BETWEEN_LOOKS = 0.2
logger = logging.getLogger(__name__)
_starting = threading.Lock()


def finds_loads(finder: Finder) -> Finder:
    FINDERS.append(finder)
    return finder


def load_code() -> None:
    """Import the views, and compile the addresses and the templates. It reads no data."""
    autodiscover_modules("warming")
    for _, route in SECTIONS:
        roles_for(route)
    folder = settings.ASSETS / "templates"
    for template in folder.rglob("*.html"):
        get_template(str(template.relative_to(folder)))


def keep_warm() -> threading.Event:
    """Have a thread keep this process warm. The event is set once it has caught up."""
    with _starting:
        return _started()


@cache
def _started() -> threading.Event:
    caught_up = threading.Event()
    threading.Thread(target=_keep_loading, args=[caught_up], daemon=True).start()
    return caught_up


def _keep_loading(caught_up: threading.Event) -> None:
    done: list[Load] = []
    while True:
        try:
            done = load_new(done)
        except Error:
            connection.close()
        caught_up.set()
        time.sleep(SECONDS_BETWEEN_LOOKS)


def load_new(done: list[Load]) -> list[Load]:
    """Do the loads that are not done. One that fails is left to the page that needs it."""
    wanted = [load for finder in FINDERS for load in finder()]
    for function, *arguments in (load for load in wanted if load not in done):
        try:
            with suppress(InputError):
                function(*arguments)
        except Exception:
            logger.exception("%s failed.", function.__name__)
    return wanted
