"""How the miner's kernels are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without numba's reference counts (`_nrt`), which would cost
# two atomic operations per array per call.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
SOURCES = zlib.crc32(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py"))))
)


def step(function: Function) -> Function:
    """A part of a kernel. It is inlined, and cannot be called from Python."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)(function))


def kernel(function: Function) -> Function:
    """An entry point that threads can run side by side, compiled once and kept on disk.

    numba would notice a change only in the kernel's own file, and run stale steps from the others
    after an upgrade. So the name that it is kept under depends on them all.
    """
    function.__qualname__ += f"_{SOURCES:x}"
    return cast(Function, njit(cache=True, nogil=True, **OPTIONS)(function))
