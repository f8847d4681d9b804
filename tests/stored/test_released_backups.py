import json
from pathlib import Path
from typing import get_args

import pytest
from packaging.version import Version

from scoring.risk.storage import AnyModel
from tests.fixtures.installations import Installation

OPEN = "from tests.stored.opening import open_everything; open_everything({!r})"
NEVER_INSIDE = ["backup", "columns"]  # The zip itself, and a download that a cohort also holds.
# The first release with each later format. From then on, every backup must hold it.
ADDED = {
    "code tally": "0.2.0",
    "followed list": "0.2.0",
    "happenings": "0.2.0",
    "ledger": "0.2.0",
    "monitoring findings": "0.2.0",
    "outcome history": "0.2.0",
}


@pytest.mark.parametrize(
    "backup", sorted(Path(__file__).parent.glob("*.zip")), ids=lambda backup: backup.stem
)
def test_what_a_release_stored_still_opens_and_covers_its_formats(backup, tmp_path):
    portal = Installation(tmp_path / "data")
    portal.run("restore", backup)
    later = [name for name, release in ADDED.items() if Version(release) > Version(backup.stem)]
    assert json.loads(portal.evaluate(OPEN.format(str(backup)))) == {
        "not found": sorted(NEVER_INSIDE + later),
        "models": sorted(model.__name__ for model in get_args(AnyModel)),
    }
