"""Where an installation keeps its data, and how a process gets ready to use it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from asthma_portal.errors import InputError

SETTINGS = "asthma_portal.settings"
OWN_VARIABLES = (
    "DATABASE_URL",
    "DJANGO_SETTINGS_MODULE",
    "FILES_DIR",
    "OIDC_SERVER_URL",
    "PORTAL_URL",
    "REQUIRE_TOTP",
    "SECRET_KEY",
)


def checkout() -> Path:
    """The source tree that this code runs from. An installed package has none."""
    root = Path(__file__).resolve().parents[1]
    if not (root / "requirements.txt").exists():
        raise InputError("Tests and benchmarks run from a clone of the source, with ./run.")
    return root


def data_dir() -> Path:
    """The folder that DATA_DIR names, made for its owner alone if it is new."""
    folder = Path(os.environ.get("DATA_DIR") or "data").resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def isolate(folder: Path) -> None:
    """Make this process and its children a separate installation, whatever the environment says.

    It may still share a Redis server, where each installation has its own keys.
    """
    os.environ["DATA_DIR"] = str(folder)
    for name in OWN_VARIABLES:
        os.environ.pop(name, None)


def secret_key() -> str:
    """This installation's own key. Of two processes that start together, the first one's stays."""
    path = data_dir() / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()


def set_up() -> None:
    """Load Django. Until PORTAL_URL says otherwise, the portal is plain HTTP on loopback."""
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS)
    os.environ.setdefault("PORTAL_URL", "http://localhost")
    django.setup()


def open_existing() -> None:
    """Load Django on an installation that is in use. A mistyped DATA_DIR must not pass for one."""
    set_up()

    from django.db import connection

    if "programs_user" not in connection.introspection.table_names():
        raise InputError("There is no installation here. Check DATA_DIR and DATABASE_URL.")


def prepare() -> None:
    """Load Django, and create the database or bring it up to date."""
    from django.core.management import call_command

    set_up()
    call_command("migrate", verbosity=0, skip_checks=True)
    call_command("createcachetable", verbosity=0)
