"""Measure speed and memory, and show each figure beside its target. Fails if one falls short."""

import os
import subprocess
import sys
from argparse import REMAINDER, ArgumentParser, Namespace

from asthma_portal.process.installation import checkout


def add_arguments(parser: ArgumentParser) -> None:
    text = "in benchmarks/ (default: all); accuracy also takes a table and its column options"
    parser.usage = "%(prog)s [NAME ...] | accuracy TABLE [OPTIONS]"
    parser.add_argument("names", nargs=REMAINDER, metavar="NAME", help=text)


def run(args: Namespace) -> None:
    command = [sys.executable, "-P", "-m", "benchmarks", *args.names]
    sys.exit(subprocess.call(command, env=os.environ | {"PYTHONPATH": str(checkout())}))
