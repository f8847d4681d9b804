"""Run background jobs from one queue. A portal needs a worker on each of the two queues."""

import os
from argparse import SUPPRESS, ArgumentParser, Namespace

from asthma_portal.process import installation

NICENESS = {"short": 5, "long": 15}  # On a shared machine, pages come first.


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("queue", choices=NICENESS, help="long for analyses and records, short for the rest")
    add("--supervised", action="store_true", help=SUPPRESS)


def run(args: Namespace) -> None:
    os.nice(NICENESS[args.queue])
    installation.set_up()

    from asthma_portal.jobs.worker import work

    work(args.queue, supervised=args.supervised)
