"""`./run test` with the real coverage settings, on a project of one module."""

import re
from argparse import Namespace

import pytest

from asthma_portal.commands import test as command
from asthma_portal.process.installation import checkout

MODULE = """
import os, sys
if sys.argv[1] == "worker":
    os._exit(0)
print("command")
"""
TESTS = """
import subprocess, sys
from needs import need

def test_worker():
    subprocess.run([sys.executable, "care/module.py", "worker"], check=True)

def test_command():
    need(sys.executable)
    subprocess.run([sys.executable, "care/module.py", "command"], check=True)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    settings = (checkout() / "pyproject.toml").read_text()
    settings = "".join(re.findall(r"^\[tool\.coverage.*?\n\n", settings, re.DOTALL | re.MULTILINE))
    (tmp_path / "pyproject.toml").write_text(re.sub(r"(source_dirs =).*", r"\1['care']", settings))
    (tmp_path / "needs.py").write_text((checkout() / "tests/needs.py").read_text())
    (tmp_path / "care").mkdir()
    (tmp_path / "care/module.py").write_text(MODULE)
    for name in ("CI", "COVERAGE_PROCESS_CONFIG", "DJANGO_SETTINGS_MODULE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr(command, "checkout", lambda: tmp_path)
    monkeypatch.setattr(command, "CHECKS", [])
    monkeypatch.setattr(command, "IN_PARALLEL", [])
    return tmp_path


def test_child_processes_count_and_no_data_stays_in_the_checkout(project, capfd):
    (project / "test_it.py").write_text(TESTS)
    command.run(Namespace(paths=[]))
    assert re.search(r"TOTAL .* 100\.0%", capfd.readouterr().out)
    assert not list(project.glob("*coverage*"))


def test_too_little_coverage_fails_the_whole_run_but_not_chosen_tests(project, capfd):
    (project / "test_it.py").write_text(TESTS.partition("def test_command")[0])
    command.run(Namespace(paths=[project / "test_it.py"]))
    with pytest.raises(SystemExit, match=r"^Failed: coverage report$"):
        command.run(Namespace(paths=[]))
    assert "66.7 is less than fail-under=95" in capfd.readouterr().out


def test_a_missing_program_is_named_and_fails_only_in_ci(project, capfd, monkeypatch):
    (project / "test_it.py").write_text(TESTS.replace("need(sys.executable)", "need('absent')"))
    command.run(Namespace(paths=[]))
    assert "not enforced, because tests were skipped. Install: absent." in capfd.readouterr().out
    monkeypatch.setenv("CI", "true")
    with pytest.raises(SystemExit, match="Failed: pytest, coverage report"):
        command.run(Namespace(paths=[]))
