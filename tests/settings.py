"""The real settings, in a scratch installation, with the slow parts made quick."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from asthma_portal.process.installation import isolate

SCRATCH = Path(tempfile.mkdtemp(prefix="portal-tests-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
isolate(SCRATCH)
os.environ.pop("CELERY_BROKER_URL", None)
os.environ["PORTAL_URL"] = "http://localhost"

from asthma_portal.settings import *  # noqa: E402, F403
from asthma_portal.settings import DATABASES  # noqa: E402

CELERY_BROKER_URL = "memory://localhost"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["CONN_MAX_AGE"] = 0
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
# The installation's own file, so that the workers and commands that tests start share it.
DATABASES["default"]["TEST"] = {"NAME": str(DATABASES["default"]["NAME"])}
