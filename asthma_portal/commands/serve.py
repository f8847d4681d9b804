"""Start the portal and its workers on your own data. The first start creates the first admin."""

from argparse import ArgumentParser, Namespace

from asthma_portal import installation, serving


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")


def run(args: Namespace) -> None:
    installation.prepare()
    serving.serve(args.port)
