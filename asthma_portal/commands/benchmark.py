"""Measure speed and memory, and show each figure beside its target. Fails if one falls short."""

import subprocess
import sys
from argparse import ArgumentParser, Namespace

from asthma_portal.process.installation import checkout


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="in benchmarks/ (default: all)")


def run(args: Namespace) -> None:
    sys.exit(subprocess.call([sys.executable, "-m", "benchmarks", *args.names], cwd=checkout()))
