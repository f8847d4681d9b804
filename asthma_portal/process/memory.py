"""Giving freed memory back to the system."""

import ctypes


def release_freed_memory() -> None:
    """Arrow and glibc keep what each thread has freed, where later work may never reuse it."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
