"""Where an installation keeps its data, and how a process gets ready to use it."""

import gc
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from stat import S_ISVTX

from asthma_portal.errors import InputError
from asthma_portal.process.scratch import scratch_folder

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
OWN_NAMES = re.compile(r"(portal|broker)\.sqlite3.*|secret_key|files|demo")


def checkout() -> Path:
    """The source tree that this code runs from. An installed package has none."""
    root = Path(__file__).resolve().parents[2]
    if not (root / "requirements.txt").exists():
        raise InputError("Tests and benchmarks run from a clone of the source, with ./run.")
    return root


def data_dir() -> Path:
    """The folder that DATA_DIR names. Whatever the portal keeps there is for its owner alone.

    So is the folder, unless it holds other things too, which others may need to reach.
    """
    folder = Path(os.environ.get("DATA_DIR") or "data").resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    entries = list(folder.iterdir())
    own = [path for path in entries if OWN_NAMES.fullmatch(path.name)]
    for path in [*own, folder] if own == entries else own:
        _close_to_others(path)
    return folder


def private_database(name: str) -> Path:
    """The path of a SQLite database that only its owner can read.

    SQLite would make its file readable by all. Its journals take the mode of this one.
    """
    path = data_dir() / f"{name}.sqlite3"
    if not path.exists():
        path.touch(mode=0o600)
    return path


def _close_to_others(path: Path) -> None:
    with suppress(FileNotFoundError):  # A journal comes and goes.
        found = path.stat()
        if found.st_mode & 0o077 and found.st_uid == os.geteuid() and not found.st_mode & S_ISVTX:
            path.chmod(found.st_mode & 0o700)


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
        with scratch_folder(path.parent) as folder, suppress(FileExistsError):
            draft = folder / path.name
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            os.link(draft, path)
    return path.read_text()


def set_up() -> None:
    """Load Django. Until PORTAL_URL says otherwise, the portal is plain HTTP on loopback."""
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS)
    os.environ["PORTAL_URL"] = os.environ.get("PORTAL_URL") or "http://localhost"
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

    gc.set_threshold(20_000)  # Or a quarter of the time of migrating goes to collecting.
    set_up()
    call_command("migrate", verbosity=0, skip_checks=True)
    call_command("createcachetable", verbosity=0)
