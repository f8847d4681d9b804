"""The options that shape a model and a search for rules."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rules.knowledge import Knowledge
    from scoring.settings import ModelSettings, Settings


def add_model_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "--top-features",
        metavar="N",
        type=int,
        default=50,
        help="how many features rules may use; 0 for all (default: 50)",
    )
    add(
        "--outcome-months",
        metavar="N",
        type=int,
        default=12,
        help="how long after each row its outcome is watched for (default: 12)",
    )
    add("--seed", metavar="N", type=int, default=0, help="for the random split (default: 0)")


def add_rule_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "rules", "A threshold that is not given is chosen from the data. Write 15% as 0.15."
    ).add_argument
    add("--paper", action="store_true", help="use the ranges and thresholds of Luo et al. 2020")
    add("--max-items", metavar="N", type=int, help="the most conditions in a strong rule")
    add("--min-commonality", metavar="SHARE", type=float, help="of all rows with the outcome")
    add("--min-count", metavar="N", type=int, help="the fewest rows with the outcome")
    add("--min-confidence", metavar="SHARE", type=float, help="of the rows that fit the rule")
    add("--tau", metavar="SHARE", type=float, help="the gain needed over a shorter rule")
    add("--sample-rows", metavar="N", type=int, help="mine a random sample of the training rows")
    add("--allowed-only", action="store_true", help="mine only the items that are allowed")


def model_settings_from(args: Namespace) -> "ModelSettings":
    from scoring.settings import ModelSettings

    return ModelSettings(
        top_features=args.top_features or None, outcome_months=args.outcome_months, seed=args.seed
    )


def settings_from(args: Namespace, knowledge: "Knowledge | None") -> "Settings":
    from rules.thresholds import Overrides
    from scoring.settings import Settings

    return Settings(
        model=model_settings_from(args),
        thresholds=Overrides(**{each.name: getattr(args, each.name) for each in fields(Overrides)}),
        paper=args.paper,
        sample_rows=args.sample_rows,
        allowed_only=args.allowed_only,
        knowledge=knowledge,
    )
