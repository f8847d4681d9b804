"""Conventions of the source that no linter checks."""

import ast
from collections import defaultdict

import pytest

from asthma_portal.process.installation import checkout

PACKAGES = ("asthma_portal", "cohorts", "rules", "scoring", "curation", "care", "exchange")


@pytest.fixture(scope="module")
def modules():
    """Django writes migrations, and names the class in each of them Migration."""
    files = (file for package in PACKAGES for file in (checkout() / package).rglob("*.py"))
    return {
        str(file.relative_to(checkout())): ast.parse(file.read_text())
        for file in sorted(files)
        if file.parent.name != "migrations"
    }


def test_no_class_name_is_defined_twice(modules):
    """A nested class, such as a model's Meta, is known by the name of the class around it."""
    places = defaultdict(list)
    for path, module in modules.items():
        for node in module.body:
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path)
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_every_module_says_what_it_is_for(modules):
    assert [path for path, module in modules.items() if not ast.get_docstring(module)] == []
