import json
from pathlib import Path
from typing import get_args

from scoring.risk.storage import AnyModel
from tests.fixtures.installations import Installation

OPEN = "from tests.stored.opening import open_everything; open_everything()"
NEVER_INSIDE = ["backup", "columns"]  # The zip itself, and a download that a cohort also holds.
# The next release's backup must hold these.
UNRELEASED = ["code tally", "happenings", "ledger"]
UNRELEASED += ["followed list", "monitoring findings", "outcome history"]


def test_what_each_release_stored_still_opens_and_covers_every_format(tmp_path):
    opened = []
    for backup in Path(__file__).parent.glob("*.zip"):
        portal = Installation(tmp_path / backup.stem)
        portal.run("restore", backup)
        opened.append(json.loads(portal.evaluate(OPEN)))
    everything = {
        "not found": sorted(NEVER_INSIDE + UNRELEASED),
        "models": sorted(m.__name__ for m in get_args(AnyModel)),
    }
    assert everything in opened
