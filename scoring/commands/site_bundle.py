"""Write a bundle for other sites: the top features and a model, but no row, ID or rare category."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from asthma_portal.errors import InputError
from asthma_portal.process.scratch import draft_of
from asthma_portal.process.terminal import progress_bar
from asthma_portal.progress import within
from cohorts.commands import column_options
from scoring.commands import setting_options
from scoring.fingerprint_key import fingerprint_key


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, help="CSV, TSV, Excel or Parquet; a row per patient and period")
    add("--out", metavar="FILE", type=Path, required=True, help="the JSON file to write")
    add("--site", metavar="NAME", help="what other sites will call it (default: the file's name)")
    add(
        "--features-from",
        metavar="BUNDLE",
        type=Path,
        action="append",
        default=[],
        help="* another source's bundle, whose top features this model should have too",
    )
    column_options.add_arguments(parser)
    setting_options.add_model_arguments(parser)


def run(args: Namespace) -> None:
    _require_room(args.out, args.table)
    columns = column_options.columns_from(args)
    with progress_bar() as progress:
        progress("Reading the table", 0)
        from scoring.report.bundle import contents
        from scoring.report.text import as_text
        from scoring.sharing.bundle import BUNDLE
        from scoring.sharing.export import BundleOrder, make_bundle, wanted_by

        order = BundleOrder(
            site=args.site or args.out.stem,
            model=setting_options.model_settings_from(args),
            wanted=wanted_by(setting_options.read_bundles(args.features_from)),
        )
        table = column_options.load_to_learn(args.table, columns)
        made = make_bundle(table, order, fingerprint_key(), within(progress, 0.1, 1))
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with draft_of(args.out) as draft:
        draft.write_bytes(BUNDLE.to_json(made.bundle))
    print(as_text(contents(made.bundle)), *(f"Notice: {each}" for each in made.notices), sep="\n")
    print(f"Wrote {args.out}. Read its contents, above, before you send it.")


def _require_room(out: Path, table: Path) -> None:
    if out.is_dir():
        raise InputError(f"--out needs a file's name, and {out} is a folder.")
    if out.resolve() == table.resolve():
        raise InputError(f"The bundle would overwrite {table}. Choose another --out.")
