"""Start the portal and its workers on your own data. The first start creates the first admin."""

from argparse import ArgumentParser, Namespace
from urllib.parse import urljoin

from asthma_portal import serving
from asthma_portal.process import installation


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=8000, metavar="N", help="default: 8000")
    add("--host", default=serving.LOOPBACK, help="the address to listen on (default: loopback)")
    add("--no-workers", action="store_true", help="leave jobs to `worker` commands")


def run(args: Namespace) -> None:
    installation.prepare()
    serving.serve(args.port, _announce, args.host, workers=not args.no_workers)


def _announce(address: str) -> None:
    from asthma_portal.accounts.invitations import invitation_path, is_unclaimed
    from asthma_portal.administration.actions import first_admin

    lines = [f"The portal is at {address}  (Ctrl-C stops it)"]
    if is_unclaimed(admin := first_admin()):
        link = urljoin(address, invitation_path(admin))
        lines.append(f"Choose a password for the user {admin.username} at {link}")
    print(*lines, sep="\n")
