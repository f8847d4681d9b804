"""The secret under which this installation fingerprints its patients in bundles."""

import os

from asthma_portal.process.installation import secret_key


def fingerprint_key() -> str:
    """The installation's secret key, read without Django so that commands and pages agree."""
    return os.environ.get("SECRET_KEY") or secret_key()
