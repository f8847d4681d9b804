"""Train a model on a patient table, mine its rules, and write a report and a ranked worklist."""

import gc
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from asthma_portal.errors import InputError
from asthma_portal.process.scratch import draft_of
from asthma_portal.process.terminal import progress_bar
from asthma_portal.progress import Progress, within
from cohorts.commands import column_options
from scoring.commands import setting_options
from scoring.fingerprint_key import fingerprint_key

if TYPE_CHECKING:
    from cohorts.columns import Columns

FILES = (
    "report.html",
    "summary.json",
    "rules.csv",
    "worklist.csv",
    "worklist.jsonl",
    "model_card.html",
)
UNREVIEWED = "The reasons use the suggested marks. No clinician has reviewed them."


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, help="CSV, TSV, Excel or Parquet; a row per patient and period")
    add("--out", metavar="DIR", type=Path, required=True, help="the folder to write to")
    add("--score", metavar="TABLE", type=Path, help="patients to rank (default: the current rows)")
    add("--accept", metavar="REASON", help="rank the patients even if their data looks broken")
    add("--curation", metavar="FILE", type=Path, help="knowledge exported from the workbench")
    column_options.add_arguments(parser)
    setting_options.add_model_arguments(parser)
    setting_options.add_source_arguments(parser)
    setting_options.add_rule_arguments(parser)


def run(args: Namespace) -> None:
    # Nearly every object lasts to the end, and by default they would all be walked many times.
    gc.set_threshold(100_000)
    _require_room(args.out, [args.table, args.score, *args.source])
    columns = column_options.columns_from(args, needed=("outcome",))
    with progress_bar() as progress:
        progress("Reading the table", 0)
        files, lines = _analyze(args, columns, progress)
    args.out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name, content in zip(FILES, files, strict=True):
            drafts.enter_context(draft_of(args.out / name)).write_bytes(content)
    print(*lines, f"Wrote {', '.join(FILES)} to {args.out}.", sep="\n")


def _require_room(folder: Path, inputs: list[Path | None]) -> None:
    if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
        raise InputError(f"--out needs a folder, and a file is in the way of {folder}.")
    outputs = {(folder / name).resolve() for name in FILES}
    if lost := [path for path in inputs if path and path.resolve() in outputs]:
        raise InputError(f"The results would overwrite {lost[0]}. Choose another --out.")


def _analyze(
    args: Namespace, columns: "Columns", progress: Progress
) -> tuple[list[bytes], list[str]]:
    """The contents of FILES, and what to tell the user."""
    from cohorts.tables import load_table
    from cohorts.tables.cells.problems import listed
    from cohorts.tables.files.opening import read_file
    from cohorts.tables.reading.conforming import conformed
    from rules.explainer import Explainer
    from rules.knowledge import read_knowledge, unknown_features
    from rules.knowledge.conditions import never_met
    from scoring.analysis.stages import analyze
    from scoring.evaluation import SUMMARY, evaluate
    from scoring.report import render
    from scoring.report.card import Card
    from scoring.sharing.fingerprint import require_other_patients
    from scoring.worklist.files import rules_csv, worklist_csv, worklist_jsonl, worklist_lines

    curation = read_file(args.curation) if args.curation else None
    bundles = setting_options.read_bundles(args.source)
    table = column_options.load_to_learn(args.table, columns)
    for bundle in bundles:
        require_other_patients(bundle, table, fingerprint_key())
    features = [feature.name for feature in table.layout.features]
    knowledge = None if curation is None else read_knowledge(curation, features)
    settings = setting_options.settings_from(args, knowledge, bundles)
    current = None
    if args.score:
        current = conformed(load_table(args.score, table.layout.columns, table.layout), table)
    step = within(progress, 0.1, 0.85)
    findings = analyze(
        table, settings, step, current=current, bundles=bundles, accept=bool(args.accept)
    )

    progress("Writing the report and the worklist", 0.85)
    evaluation = evaluate(table, findings)
    binning, ranking = findings.rule_set.binning, findings.ranking
    resolution = settings.marks_in_effect(binning)
    explainer = Explainer(findings.rule_set, resolution)
    worklist = worklist_lines(ranking, findings.fit.model, explainer)
    files = [
        render(evaluation, subtitle=args.table.name).encode(),
        SUMMARY.to_json(evaluation),
        rules_csv(explainer),
        worklist_csv(worklist, ranking),
        worklist_jsonl(worklist),
        Card(evaluation, table.layout).as_document(args.table.name).encode(),
    ]
    notices = [*findings.notices, *([] if settings.knowledge_is_final else [UNREVIEWED])]
    notices += never_met(knowledge, ranking.table) if knowledge else []
    if knowledge and (unknown := unknown_features(knowledge, features)):
        notices.append(f"{args.curation} names features that the table lacks: {listed(unknown)}.")
    explained = sum(line.explained for line in worklist)
    counts = (
        f"Ranked {len(ranking):,} patients and flagged {ranking.flagged:,}. "
        f"{explained:,} of those are explained, from {len(explainer.allowed):,} allowed rules."
    )
    return files, [*(f"Notice: {notice}" for notice in notices), counts]
