"""The process's one cache of large values, such as tables and rules, bounded in bytes.

Values share their parts, and grow as their lazy properties are used. So they are weighed together,
a moment after any is added, and away from the request that added it.
"""

import gc
import resource
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any, Generic, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

DEFAULT_MB = 1_000
SECONDS_TO_SETTLE = 2
SAMPLE = 50
REFERENCES_HERE = 4  # The most that `bytes_held` itself has to an object.
PART_OF_THE_PROGRAM = (type, ModuleType, FunctionType)


@dataclass(frozen=True)
class CacheKey:
    """A key. It keeps its hash, because a model's instance loses its own when it is deleted."""

    function: Callable[..., Any]
    arguments: tuple[Hashable, ...]
    digest: int

    def __hash__(self) -> int:
        return self.digest


most_bytes = DEFAULT_MB * 1e6
_entries: OrderedDict[CacheKey, Future[Any]] = OrderedDict()  # The last is the most recently used.
_lock = threading.Lock()
_trim_is_due = threading.Lock()


def cached(most: int) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Keep a function's last few results, by its positional arguments, while there is room.

    Threads that ask for the same one wait for the first to work it out.
    """

    def decorate(function: Callable[..., Value]) -> Callable[..., Value]:
        @wraps(function)
        def remembering(*arguments: Hashable) -> Value:
            key, mine = CacheKey(function, arguments, hash((function, arguments))), Future[Value]()
            with _lock:
                found: Future[Value] = _entries.setdefault(key, mine)
                _entries.move_to_end(key)
            if found is mine:
                _fill(key, mine, most)
            return found.result()

        return remembering

    return decorate


class cached_property(Generic[Value]):
    """For objects of which each thread has its own.

    In Python 3.11, functools has one lock for all of a class's objects, so a page would wait for
    the same property of another page, or of a load in the background.
    """

    def __init__(self, function: Callable[[Any], Value]) -> None:
        self._function = function

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return cast(Value, self)
        value = vars(instance)[self._function.__name__] = self._function(instance)
        return value


def clear() -> None:
    with _lock:
        _entries.clear()


def _fill(key: CacheKey, entry: Future[Any], most: int) -> None:
    with _lock:
        for oldest in [each for each in _entries if each.function is key.function][:-most]:
            del _entries[oldest]
    try:
        entry.set_result(key.function(*key.arguments))
    except BaseException as error:
        _drop(key)
        entry.set_exception(error)
    if _trim_is_due.acquire(blocking=False):
        timer = threading.Timer(SECONDS_TO_SETTLE, _trim_when_due)
        timer.daemon = True
        timer.start()


def _drop(key: CacheKey) -> None:
    with _lock:
        _entries.pop(key, None)


def _trim_when_due() -> None:
    _trim_is_due.release()
    trim()


def trim() -> None:
    """Drop the least recently used values that do not fit in `most_bytes`.

    Each function's latest stays, or every page would load a value that is larger than the cache.
    """
    if 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < most_bytes:
        return  # The whole process has never held that much, and weighing holds up pages.
    with _lock:
        entries = list(_entries.items())
    room, seen, functions = most_bytes, set[int](), set[object]()
    for key, entry in reversed(entries):
        room -= bytes_held([key, entry], seen) if room >= 0 else 0
        if room < 0 and key.function in functions:
            _drop(key)
        functions.add(key.function)


def bytes_held(roots: list[Any], seen: set[int]) -> float:
    """About how much memory these objects hold, apart from those `seen`, which they then join.

    A long collection is judged by an even sample of its members.
    """
    total, waiting = 0.0, [(root, 1.0) for root in roots]
    while waiting:
        each, stands_for = waiting.pop()
        if id(each) in seen or isinstance(each, PART_OF_THE_PROGRAM):
            continue
        seen.add(id(each))
        # A part that many members share is not theirs to multiply.
        stands_for = max(1, stands_for / max(1, sys.getrefcount(each) - REFERENCES_HERE))
        size, parts = _size_and_parts(each)
        total += size * stands_for
        sample = parts[:: len(parts) // SAMPLE | 1]
        waiting += [(part, stands_for * len(parts) / len(sample)) for part in sample]
    return total


def _size_and_parts(value: Any) -> tuple[int, Any]:
    """pandas counts its parts as its own, and NumPy hides its parts from the garbage collector."""
    library = type(value).__module__.partition(".")[0]
    if library == "numpy" and hasattr(value, "flat"):
        if type(value.base) is type(value):
            return 0, [value.base]
        return value.nbytes, value.flat if value.dtype == object else ()
    size = object.__sizeof__(value) if library == "pandas" else sys.getsizeof(value)
    return size, gc.get_referents(value)
