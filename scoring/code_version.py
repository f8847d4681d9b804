"""A checksum of all that computes an analysis, so that an upgrade reuses no stale result."""

import hashlib
from importlib.metadata import distributions
from pathlib import Path

PACKAGES = ("asthma_portal", "cohorts", "rules", "scoring")
LIBRARIES = ("numba", "numpy", "pandas", "pyarrow", "scipy", "xgboost", "xgboost-cpu")


def checksum_of(root: Path) -> str:
    """Of the packages' source under `root`, and of the numeric libraries' versions."""
    versions = [each.version for name in LIBRARIES for each in distributions(name=name)]
    files = sorted(file for package in PACKAGES for file in (root / package).rglob("*.py"))
    parts = [" ".join(versions).encode(), *(file.read_bytes() for file in files)]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


# Taken at start-up, since an upgrade may replace the files under a running process.
_RUNNING = checksum_of(Path(__file__).parents[1])


def code_version() -> str:
    return _RUNNING
