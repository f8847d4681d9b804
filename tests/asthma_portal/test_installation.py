"""The package as a site gets it: installed far from the checkout, with safe defaults."""

import json
import shutil
import site
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from benchmarks.drivers import services
from benchmarks.drivers.services import wait_for
from scoring.commands.analyze import FILES
from tests.examples import example_frame
from tests.fixtures.installations import Installation, next_address
from tests.needs import need

pytestmark = pytest.mark.untraced
ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The source as it is now, committed or not."""
    git, folder = need("git"), tmp_path_factory.mktemp("repository")
    someone = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (
        ["init", "--initial-branch=main"],
        ["add", "--all"],
        [*someone, "commit", "--message=Test"],
    ):
        where = [f"--git-dir={folder}", f"--work-tree={ROOT}"]
        subprocess.run([git, *where, *step], check=True, stdout=subprocess.DEVNULL, cwd=ROOT)
    return folder


def install(source, folder):
    """Into a new environment, which borrows this one's libraries but not the checkout."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (libraries,) = folder.glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    subprocess.run([folder / "bin/python", *PIP[1:], "install", *OFFLINE, source], check=True)
    installed = {path.relative_to(libraries) for path in libraries.rglob("*") if path.is_file()}
    portal = Installation(folder / "data", [folder / "bin/asthma-portal"], PYTHONPATH="")
    return portal, {path for path in installed if "dist-info" not in path.parts[0]}


def test_from_a_wheel_and_from_git_the_demo_and_analyze_work(repository, tmp_path):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT], check=True)
    from_wheel, wheel_files = install(next(tmp_path.glob("*.whl")), tmp_path / "wheel")
    from_git, git_files = install(f"git+file://{repository}", tmp_path / "git")
    assert git_files == wheel_files

    example_frame(400).to_csv(tmp_path / "table.csv", index=False)
    columns = ["--id", "patient_id", "--outcome", "hospital_visit", "--period", "year"]
    from_git.run("analyze", "table.csv", *columns, "--out", "out", cwd=tmp_path)
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(FILES)

    with from_wheel.started("demo", "--port", "0", cwd=tmp_path) as demo:
        address = next_address(demo).rstrip("/")
        assert b"Sign in" in urlopen(address).read()
        assert b"body" in urlopen(f"{address}/static/theme.css").read()


def test_the_defaults_pass_djangos_deployment_check(tmp_path):
    portal = Installation(tmp_path)
    del portal.environment["PORTAL_URL"]
    assert "no issues (0 silenced)" in portal.run("check", "--deploy", "--fail-level=WARNING")


def test_each_installation_makes_its_own_private_secret(tmp_path):
    for name in ("one", "other"):
        Installation(tmp_path / name).run("check")
    one, other = tmp_path.glob("*/secret_key")
    assert one.read_text() != other.read_text()
    assert one.stat().st_mode & 0o077 == one.parent.stat().st_mode & 0o077 == 0


def open_to_others(folder):
    return [path.name for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


def test_a_folder_made_beforehand_or_by_the_first_release_ends_up_private(tmp_path):
    folder = tmp_path / "made? 100%41; #1"
    folder.mkdir()
    folder.chmod(0o755)
    portal = Installation(folder)
    portal.run("restore", ROOT / "tests/stored/0.1.0.zip", umask=0)
    assert open_to_others(folder) == []
    folder.chmod(0o755)
    (folder / "portal.sqlite3").chmod(0o644)
    with portal.started("serve", "--port=0", umask=0) as server:
        health = f"{next_address(server)}health"
        wait_for(lambda: json.load(urlopen(health))["status"] == "ok")
        assert open_to_others(folder) == []
    assert list(tmp_path.iterdir()) == [folder]
    assert (folder / "broker.sqlite3").stat().st_size > 0


def test_a_folder_that_holds_other_things_keeps_its_mode(tmp_path):
    (tmp_path / "notes.txt").touch(mode=0o600)
    tmp_path.chmod(0o755)
    Installation(tmp_path).run("check", umask=0)
    assert open_to_others(tmp_path) == [tmp_path.name]


def test_runserver_serves_pages_and_invites_the_first_admin(tmp_path):
    portal = Installation(tmp_path, [sys.executable, ROOT / "manage.py"], PORTAL_URL="")
    with portal.started("runserver", "localhost:0", "--noreload") as server:
        assert b"Sign in" in urlopen(next_address(server)).read()
        assert "/accounts/password/reset/key/" in next_address(server)


def test_health_says_that_the_database_is_down(tmp_path):
    need("postgres", path=services.PATH)
    with ExitStack() as serving:
        with services.postgresql() as url:
            portal = Installation(tmp_path, DATABASE_URL=url)
            server = serving.enter_context(portal.started("serve", "--port=0", "--no-workers"))
            health = f"{next_address(server)}health"
            assert json.load(urlopen(health))["status"] == "degraded"
        for headers in ({}, {"Cookie": f"sessionid={'a' * 32}"}):
            with pytest.raises(HTTPError, match="503") as refusal:
                urlopen(Request(health, headers=headers))
            assert json.load(refusal.value)["status"] == "down"


@pytest.mark.parametrize(
    ("system", "machine", "version", "advice"),
    [
        ("Linux", "x86_64", (3, 10), "3.11 to 3.14, and this is 3.10"),
        ("Linux", "x86_64", (3, 15), "3.11 to 3.14, and this is 3.15"),
        ("Darwin", "x86_64", (3, 13), "Intel Mac"),
        ("Darwin", "arm64", (3, 13), "brew install libomp"),
        ("Windows", "AMD64", (3, 13), "WSL"),
    ],
)
def test_run_refuses_before_it_installs(system, machine, version, advice, tmp_path):
    script = shutil.copy(ROOT / "run", tmp_path)
    pretend = f"""
import ctypes.util, pathlib, platform, runpy, sys
platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}
ctypes.util.find_library = pathlib.Path.exists = lambda name: False
sys.version_info = {version}
runpy.run_path({script!r}, run_name="__main__")
"""
    assert (
        advice
        in subprocess.run([sys.executable, "-c", pretend], capture_output=True, text=True).stderr
    )
    assert not (tmp_path / ".venv").exists()


def test_plain_http_is_served_on_loopback_only(tmp_path):
    with pytest.raises(RuntimeError, match="must not cross a network in plain HTTP"):
        Installation(tmp_path).run("serve", "--host", "127.0.0.2", timeout=60)


def test_the_migrations_match_the_models(tmp_path):
    assert "No changes" in Installation(tmp_path).run("makemigrations", "--check", "--dry-run")
