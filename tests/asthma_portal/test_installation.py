"""The package as a site gets it: installed far from the checkout, with safe defaults."""

import site
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from scoring.commands.analyze import FILES
from tests.examples import example_frame
from tests.fixtures.installations import Installation, next_address
from tests.needs import need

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


def test_plain_http_is_served_on_loopback_only(tmp_path):
    with pytest.raises(RuntimeError, match="must not cross a network in plain HTTP"):
        Installation(tmp_path).run("serve", "--host", "127.0.0.2", timeout=60)


def test_the_migrations_match_the_models(tmp_path):
    assert "No changes" in Installation(tmp_path).run("makemigrations", "--check", "--dry-run")
