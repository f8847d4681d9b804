import os
import shutil

import pytest


def need(*names, path=None):
    """The first of these programs that is installed. With none, skip; in CI, fail."""
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return stop(f"{names[0]} is not installed")
