"""The options that shape a model and a search for rules."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

from asthma_portal.errors import InputError

if TYPE_CHECKING:
    from rules.knowledge import Knowledge
    from scoring.settings.analysis import ModelSettings, Settings, Targeting
    from scoring.sharing.bundle import Bundle

METHODS = ("local", "stacking", "boosting", "recalibrated")


def add_model_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "--outcome-months",
        metavar="N",
        type=int,
        default=12,
        help="how long after each row its outcome is watched for (default: 12)",
    )
    add("--seed", metavar="N", type=int, default=0, help="for the random split (default: 0)")
    add(
        "--let-in",
        metavar="COL",
        action="append",
        default=[],
        help="* learn from this protected column; needs --let-in-reason",
    )
    add("--let-in-reason", metavar="REASON", default="", help="why; the report and card quote it")

    add = parser.add_argument_group(
        "second model", "It scores the target subgroups, if validation shows that it helps them."
    ).add_argument
    add(
        "--target-subgroup",
        metavar="SUBGROUP",
        action="append",
        default=[],
        help="* such as race=Black, 'age<18', or 'insurance=Public & age>=65'",
    )
    add("--target-proposed", action="store_true", help="target the subgroups that are served worst")
    add("--ratios-by-outcome", action="store_true", help="copy rows with and without it unequally")


def add_source_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("other sites").add_argument
    add(
        "--source",
        metavar="BUNDLE",
        type=Path,
        action="append",
        default=[],
        help="* a file that site_bundle wrote at another site",
    )
    add("--transfer", choices=METHODS, help="how to use them (default: by cross-validation)")


def add_rule_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "rules", "A threshold that is not given is chosen from the data. Write 15% as 0.15."
    ).add_argument
    add(
        "--top-features",
        metavar="N",
        type=int,
        default=50,
        help="how many features rules may use; 0 for all (default: 50)",
    )
    add("--paper", action="store_true", help="use the ranges and thresholds of Luo et al. 2020")
    add("--max-items", metavar="N", type=int, help="the most conditions in a strong rule")
    add("--min-commonality", metavar="SHARE", type=float, help="of all rows with the outcome")
    add("--min-count", metavar="N", type=int, help="the fewest rows with the outcome")
    add("--min-confidence", metavar="SHARE", type=float, help="of the rows that fit the rule")
    add("--tau", metavar="SHARE", type=float, help="the gain needed over a shorter rule")
    add("--sample-rows", metavar="N", type=int, help="mine a random sample of the training rows")
    add("--allowed-only", action="store_true", help="mine only the items that are allowed")


def model_settings_from(args: Namespace) -> "ModelSettings":
    from scoring.settings.analysis import ModelSettings

    return ModelSettings(
        outcome_months=args.outcome_months,
        seed=args.seed,
        targeting=_targeting_from(args),
        let_in=tuple(args.let_in),
        let_in_reason=args.let_in_reason.strip(),
    )


def read_bundles(paths: Sequence[Path]) -> list["Bundle"]:
    from cohorts.tables.files.opening import read_file
    from scoring.sharing.bundle import read_bundle

    bundles = []
    for path in paths:
        data = read_file(path)
        try:
            bundles.append(read_bundle(data))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return bundles


def settings_from(
    args: Namespace, knowledge: "Knowledge | None", bundles: Sequence["Bundle"] = ()
) -> "Settings":
    from rules.thresholds import Overrides
    from scoring.settings.analysis import Method, Settings

    return Settings(
        model=replace(
            model_settings_from(args),
            top_features=args.top_features or None,
            sources=tuple(sorted({bundle.source for bundle in bundles})),
            transfer=args.transfer and Method(args.transfer),
        ),
        thresholds=Overrides(**{each.name: getattr(args, each.name) for each in fields(Overrides)}),
        paper=args.paper,
        sample_rows=args.sample_rows,
        allowed_only=args.allowed_only,
        knowledge=knowledge,
        # A file of checks says nothing of the reasons, which then keep the suggested marks.
        knowledge_is_final=bool(knowledge and (knowledge.marks or not knowledge.checks)),
    )


def _targeting_from(args: Namespace) -> "Targeting | None":
    from scoring.settings.analysis import Targeting
    from scoring.settings.subgroup import Subgroup

    if not (args.target_subgroup or args.target_proposed or args.ratios_by_outcome):
        return None
    return Targeting(
        subgroups=tuple(map(Subgroup.parse, args.target_subgroup)),
        proposed=args.target_proposed,
        by_outcome=args.ratios_by_outcome,
    )
