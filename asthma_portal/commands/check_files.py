"""Check every stored file against its checksum, and find those that interrupted jobs left."""

from argparse import ArgumentParser, Namespace

from asthma_portal.errors import InputError
from asthma_portal.process import installation


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--delete-unused", action="store_true", help="if more than a day old")


def run(args: Namespace) -> None:
    installation.open_existing()

    from asthma_portal.files import checking

    unused = checking.unused_keys()
    if args.delete_unused:
        checking.delete(unused)
    print(f"Unused files {'deleted' if args.delete_unused else 'found'}: {len(unused)}.")
    if damaged := list(checking.damage()):
        raise InputError("\n".join(map(str, damaged)))
    print("Every stored file is whole.")
