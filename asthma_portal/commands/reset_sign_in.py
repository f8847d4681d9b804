"""Remove a user's password and second factor, and print a one-time link to choose a password."""

from argparse import ArgumentParser, Namespace

from asthma_portal.errors import InputError
from asthma_portal.process import installation


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("username")


def run(args: Namespace) -> None:
    installation.open_existing()

    from asthma_portal.accounts.invitations import invitation_path
    from asthma_portal.administration.actions import reset_sign_in_from_server
    from asthma_portal.programs.models import User

    if (user := User.objects.named(args.username)) is None:
        raise InputError(f"There is no user named {args.username}.")
    reset_sign_in_from_server(user=user)
    print(f"Add this to the portal's address to choose a password: {invitation_path(user)}")
