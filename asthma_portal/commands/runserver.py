"""Start the portal as `serve` does, by the name and the arguments that Django gives it.

Django's own server would run no jobs, and would serve plain HTTP to any address.
"""

from argparse import ArgumentParser, Namespace

from asthma_portal.commands import serve
from asthma_portal.errors import InputError
from asthma_portal.serving import LOOPBACK


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("address", nargs="?", default="8000", metavar="[HOST:]PORT", help="default: 8000")
    add("--noreload", "--insecure", action="store_true", help="accepted, and always so")


def run(args: Namespace) -> None:
    host, _, port = args.address.rpartition(":")
    if not port.isdecimal():
        raise InputError(f"{args.address} is not a port, nor a host and a port.")
    host = LOOPBACK if host in ("", "localhost") else host
    serve.run(Namespace(host=host, port=int(port), no_workers=False))
