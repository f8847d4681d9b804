"""Every command, option, import, link and source file that the manual shows exists."""

import ast
import re
import shlex
from pkgutil import resolve_name

import pytest
from django.core.management import get_commands, load_command_class

from asthma_portal import cli
from asthma_portal.process.installation import checkout

PAGES = [checkout() / "README.md", *sorted(checkout().glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^ *(?:\w+=\S+ )*(?:\./run|asthma-portal) (.*)", re.MULTILINE)
PACKAGE = "(?:asthma_portal|cohorts|rules|scoring|curation|care|benchmarks|tests)"
FILE_ENDINGS = (".csv", ".json", ".toml", ".html", ".parquet", ".py", ".md")
OTHER_PROGRAMS_OPTIONS = {"--scale"}  # docker compose

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text())
    return [code.replace("\\\n", " ") for language, code in found if language in languages]


def spans(page):
    """What the page's sentences and tables set as code."""
    return [
        " ".join(span.split()) for span in re.findall(r"`([^`]+)`", BLOCK.sub("", page.read_text()))
    ]


def commands(page):
    lines = (line for code in blocks(page, "sh", "") for line in COMMAND.findall(code))
    return [shlex.split(re.sub(r"\[[A-Z]+\]\.*", "", line), comments=True) for line in lines]


def imports(page):
    nodes = (node for code in blocks(page, "python") for node in ast.walk(ast.parse(code)))
    return [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def options(*names):
    helps = (cli.parser_for(name).format_help() for name in names)
    return {option for text in helps for option in re.findall(r"(?:^  |, )(--[\w-]+)", text, re.M)}


def links(page):
    """The file and the anchor of each link or image that stays within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text()))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_manual_is_understood():
    assert ["serve", "--port", "8000"] in commands(checkout() / "docs/deployment.md")
    assert "from rules.mining import mine" in imports(checkout() / "docs/mining.md")


@each_page
def test_each_command_line_is_accepted(page):
    for name, *arguments in commands(page):
        parser = cli.parser_for(name)
        parser.allow_abbrev = False
        parser.parse_args(arguments)


@each_page
def test_each_command_and_option_that_a_sentence_names_exists(page):
    any_option = options(*cli.COMMANDS) | OTHER_PROGRAMS_OPTIONS
    for span in spans(page):
        name = COMMAND.sub(r"\1", span).split()[0]
        named = set(re.findall(r"(?<!\S)--[a-z][\w-]*", span))
        if name in cli.COMMANDS:
            assert named <= options(name), span
        elif name.startswith("--") or name == "COMMAND":
            assert named <= any_option, span
        elif COMMAND.match(span):
            django = load_command_class(get_commands()[name], name).create_parser("", name)
            django.parse_args(COMMAND.sub(r"\1", span).split()[1:])


@each_page
def test_each_import_works(page):
    for statement in imports(page):
        exec(statement, {})


@each_page
def test_each_name_and_file_of_the_source_exists(page):
    for span in spans(page):
        if re.fullmatch(rf"{PACKAGE}(\.\w+)+", span) and not span.endswith(FILE_ENDINGS):
            resolve_name(span)
        elif re.fullmatch(rf"{PACKAGE}/[\w/.]*", span):
            assert (checkout() / span).exists(), span


@pytest.mark.parametrize("page", [*PAGES, checkout() / "CHANGELOG.md"], ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), file.name


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {file for file, _ in links(readme)}
