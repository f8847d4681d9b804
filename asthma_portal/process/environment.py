"""Settings from the environment, taken as typed. An empty variable counts as unset."""

import math
import os
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

import environ

from asthma_portal.errors import InputError

Value = TypeVar("Value")
YES, NO = ("true", "yes", "y", "on", "ok", "1"), ("false", "no", "n", "off", "0")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name) or default


def required(name: str) -> str:
    if not text(name):
        raise InputError(f"{name} must be set.")
    return text(name)


def flag(name: str) -> bool:
    """A true or false setting.

    A misspelled `true` is refused, so that it never leaves a safeguard off.
    """
    answers = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
    return _parsed(name, "false", lambda word: answers[word.strip().lower()], "true or false")


def number(name: str, default: float) -> float:
    return _parsed(name, str(default), _positive, "a number above 0")


def count(name: str, default: int) -> int:
    return _parsed(name, str(default), _whole, "a whole number above 0")


def time_zone(name: str, default: str) -> str:
    return _parsed(name, default, ZoneInfo, "a time zone, such as America/Denver").key


def web_address(name: str, default: str) -> SplitResult:
    return _parsed(name, default, _web_address, "an address, such as https://portal.example.org")


def database(name: str, default: str) -> dict[str, Any]:
    return _parsed(name, default, _database, "of the form postgres://user:password@host/name")


def _parsed(name: str, default: str, parse: Callable[[str], Value], expected: str) -> Value:
    """Parse a variable, or stop with an error that names it.

    The message leaves the value out, as it may hold a password.
    """
    try:
        return parse(text(name, default))
    except (ValueError, LookupError, OSError):
        raise InputError(f"{name} must be {expected}.") from None


def _positive(digits: str) -> float:
    if not 0 < float(digits) < math.inf:
        raise ValueError
    return float(digits)


def _whole(digits: str) -> int:
    _positive(digits)
    return int(digits)


def _web_address(url: str) -> SplitResult:
    address = urlsplit(url)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise ValueError
    return address


def _database(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres", "psql:", "pgsql:", "sqlite:")) or "://" not in url:
        raise ValueError
    return dict(environ.Env.db_url_config(url))
