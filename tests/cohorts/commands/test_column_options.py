"""The options that name a table's columns."""

from argparse import ArgumentParser

import pytest

from asthma_portal.errors import InputError
from cohorts.commands import column_options


def chosen(line):
    column_options.add_arguments(parser := ArgumentParser())
    return column_options.columns_from(parser.parse_args(line.split()))


def test_a_column_may_have_several_missing_values():
    columns = chosen("--id id --outcome y --missing hour=99 --missing hour=<=0")
    assert columns.missing == {"hour": ("99", "<=0")}


def test_a_missing_value_needs_its_column(capsys):
    with pytest.raises(SystemExit):
        chosen("--id id --outcome y --missing 99")
    assert "as in hour=99" in capsys.readouterr().err


def test_the_options_that_are_needed_are_named():
    with pytest.raises(InputError, match="with --id and --outcome, or give --columns"):
        chosen("--age age")
