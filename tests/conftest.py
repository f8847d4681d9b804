"""Every module in tests/fixtures/ is a plugin, so its fixtures reach all tests."""

import gc
import os
from pathlib import Path

import coverage
import pytest

# Several test processes and their workers share the cores, and test tables are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Tests start many processes, which should not each compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Each collection would walk all that earlier tests have loaded.
gc.set_threshold(50_000, 20, 20)

pytest_plugins = [
    f"tests.fixtures.{module.stem}"
    for module in sorted(Path(__file__).parent.glob("fixtures/[a-z]*.py"))
]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files that start whole installations are the slowest, so they go first and end in time."""
    items.sort(key=lambda item: not hasattr(item.module, "Installation"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Coverage doubles the time of a test and its children, so it skips those marked `untraced`."""
    tracer = coverage.Coverage.current()
    if tracer is None or not item.get_closest_marker("untraced"):
        return (yield)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)
        tracer.stop()
        try:
            return (yield)
        finally:
            tracer.start()
