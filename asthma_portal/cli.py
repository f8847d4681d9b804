"""The asthma-portal command. It imports only the command asked for, so help is instant.

A command is a module with `add_arguments(parser)` and `run(args)`. Other names go to Django.
"""

import os
import sys
from argparse import ArgumentParser
from difflib import get_close_matches
from importlib import import_module

from asthma_portal.errors import InputError
from asthma_portal.process import installation, scratch
from asthma_portal.process.stopping import stopped_by_signals

PROGRAM = "asthma-portal"
COMMANDS = {
    "demo": ("care.commands.demo", "start the portal on a synthetic program"),
    "serve": ("asthma_portal.commands.serve", "start the portal on your own data"),
    "runserver": ("asthma_portal.commands.runserver", "the same, under Django's name for it"),
    "worker": ("asthma_portal.commands.worker", "run background jobs for a portal"),
    "analyze": ("scoring.commands.analyze", "turn a table into a report and a worklist"),
    "site_bundle": ("scoring.commands.site_bundle", "turn a table into a model for other sites"),
    "fhir_cohort": ("cohorts.commands.fhir_cohort", "turn a FHIR export into a table"),
    "claims_cohort": ("cohorts.commands.claims_cohort", "turn claims into a table"),
    "omop_cohort": ("cohorts.commands.omop_cohort", "turn OMOP, or four plain files, into a table"),
    "refresh": ("care.commands.refresh", "score new data with the published release"),
    "export": ("exchange.commands.export", "write the worklist or the activity to a file"),
    "api_token": ("exchange.commands.api_token", "make a token for the JSON API and FHIR"),
    "backup": ("asthma_portal.commands.backup", "save the whole installation to one file"),
    "restore": ("asthma_portal.commands.restore", "fill an empty installation from a backup"),
    "check_files": ("asthma_portal.commands.check_files", "find damaged and unused stored files"),
    "reset_sign_in": ("asthma_portal.commands.reset_sign_in", "let a user choose a new password"),
    "test": ("asthma_portal.commands.test", "lint, check types and run the tests"),
    "benchmark": ("asthma_portal.commands.benchmark", "measure each figure beside its target"),
}
INTERRUPTED = 130


def main() -> None:
    # On a busy machine, XGBoost's idle threads would spin and slow a fit several times over.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # So would OpenBLAS's, whose number would also change a risk's last digits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    name, *arguments = sys.argv[1:] or ["--help"]
    try:
        if name in ("-h", "--help"):
            print(_overview())
        elif name in COMMANDS:
            _run(name, arguments)
        else:
            _pass_to_django(name, arguments)
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.strerror is None:
            raise
        sys.exit(f"Error: {error.strerror}" + (f": {error.filename}" if error.filename else "."))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if not _is_database_down(error):
            raise
        sys.exit(f"Error: The database cannot be used: {error}")


def _is_database_down(error: Exception) -> bool:
    from django.db import OperationalError

    return isinstance(error, OperationalError)


def _overview() -> str:
    lines = [f"  {name:<15}{summary}" for name, (_, summary) in COMMANDS.items()]
    footer = "COMMAND --help explains one. Django's commands work too; `help` lists them."
    return "\n".join([f"usage: {PROGRAM} COMMAND [OPTIONS]", "", *lines, "", footer])


def parser_for(name: str) -> ArgumentParser:
    command = import_module(COMMANDS[name][0])
    parser = ArgumentParser(prog=f"{PROGRAM} {name}", description=command.__doc__)
    command.add_arguments(parser)
    return parser


def _run(name: str, arguments: list[str]) -> None:
    args = parser_for(name).parse_args(arguments)
    scratch.sweep()
    with stopped_by_signals():
        import_module(COMMANDS[name][0]).run(args)


def _pass_to_django(name: str, arguments: list[str]) -> None:
    if close := get_close_matches(name, COMMANDS, n=1, cutoff=0.7):
        raise InputError(f"There is no command {name}. Did you mean {close[0]}?")

    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", installation.SETTINGS)
    execute_from_command_line([PROGRAM, name, *arguments])
