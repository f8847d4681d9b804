"""Run background jobs from one queue. A portal needs a worker on each of the two queues."""

from argparse import ArgumentParser, Namespace

from asthma_portal import installation


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "queue", choices=["short", "long"], help="long for analyses and OMOP, short for the rest"
    )


def run(args: Namespace) -> None:
    installation.set_up()

    from asthma_portal.jobs.worker import work

    work(args.queue)
