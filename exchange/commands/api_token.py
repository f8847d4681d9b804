"""Make a token for the JSON API and FHIR, and turn both on. It is the last word printed."""

from argparse import ArgumentParser, Namespace

from asthma_portal.errors import InputError
from asthma_portal.process import installation


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--name", required=True, help="the system that will use it, as the audit log shows it")
    add("--days", type=int, metavar="N", help="how long it works; a year by default, two at most")
    add("--program", metavar="SLUG", help="needed if there are several programs")
    add("--user", metavar="NAME", help="the admin whom the audit log names; needed if several")


def run(args: Namespace) -> None:
    installation.open_existing()

    from django.utils import timezone

    from care.scheduled_refresh import admin_named, program_named
    from exchange.actions import make_token
    from exchange.forms import USUAL_DAYS, TokenForm

    form = TokenForm({"name": args.name, "days": USUAL_DAYS if args.days is None else args.days})
    if not form.is_valid():
        raise InputError(" ".join(f"--{name}: {why[0]}" for name, why in form.errors.items()))
    program = program_named(args.program)
    by = admin_named(args.user, program)
    token, secret = make_token(program=program, by=by, **form.cleaned_data)
    print(f"This token reads {program} until {timezone.localdate(token.expires_at)}.")
    print(f"Keep it safe, as it is not shown again: {secret}")
