"""Logs that say where something failed without saying for which patient."""

import logging
import traceback
from typing import Any

from django.db import OperationalError

# These describe the machine. Any other error's message may quote a cell or a row.
QUOTED = (OSError, OperationalError, ImportError, AttributeError)
QUOTING_A_REQUEST = ("Invalid request", "Error handling request")


class PrivateFormatter(logging.Formatter):
    def formatException(self, exc_info: Any) -> str:
        return "\n".join(map(_describe, _chain(exc_info[1])))


def withhold_request(record: logging.LogRecord) -> bool:
    """A filter for gunicorn's log, which would quote a request's query."""
    for start in filter(record.getMessage().startswith, QUOTING_A_REQUEST):
        record.msg, record.args, record.exc_info = f"{start} (withheld)", (), None
    return True


def _chain(error: BaseException | None) -> list[BaseException]:
    """The error and what led to it, first cause first."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.insert(0, error)
        error = error.__cause__ or error.__context__
    return chain


def _describe(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    message = error if isinstance(error, QUOTED) else "(message withheld)"
    return f"{frames}{type(error).__qualname__}: {message}"
