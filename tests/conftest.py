"""Every module in tests/fixtures/ is a plugin, so its fixtures reach all tests."""

import os
from pathlib import Path

# Two test processes and their workers share the cores, and test tables are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")

pytest_plugins = [
    f"tests.fixtures.{module.stem}"
    for module in sorted(Path(__file__).parent.glob("fixtures/[a-z]*.py"))
]
