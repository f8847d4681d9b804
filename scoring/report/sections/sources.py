"""The other sites' bundles: which features matched, and how each candidate did."""

from asthma_portal.plurals import count_of
from scoring.evaluation import Evaluation
from scoring.report.blocks import Block, Figure, Section, Table
from scoring.report.numbers import NOTHING, auc_with_range, gain_with_range, percent
from scoring.settings.analysis import Method
from scoring.sharing.candidates import NAMES
from scoring.sharing.feature_matching import FeatureMatch, SourceFacts
from scoring.sharing.transfer import TransferFacts


def section(evaluation: Evaluation) -> Section | None:
    transfer = evaluation.transfer
    if transfer is None:
        return None
    blocks: list[Block] = [sources_table(transfer)]
    blocks += [candidates_table(transfer)] if transfer.candidates else []
    return Section("sources", "Other sites", [*blocks, *map(_matches, transfer.sources)])


def sources_table(transfer: TransferFacts) -> Figure:
    rows = [
        (
            f"{source.site}\n{source.checksum[:12]}",
            f"{source.outcome}\n{source.events:,} in {source.rows:,} rows",
            f"{len(source.matches) - len(source.skipped)} of {len(source.matches)}",
            auc_with_range(source.auc_at_source),
            auc_with_range(source.auc_here),
            f"No: {source.set_aside}" if source.set_aside else "Yes",
        )
        for source in transfer.sources
    ]
    header = ("Source", "Its outcome", "Features matched", "AUC there", "AUC here", "Usable")
    sentence = (
        "Each source's model as it came, at its own site and on the training rows here. Check that "
        "its outcome means what this site's does. Rules come from this site's rows alone."
    )
    return Figure("The bundles", sentence, Table(header, rows, words=(1, 5)))


def candidates_table(transfer: TransferFacts) -> Figure:
    rows = [
        (
            NAMES[each.method] + (" (chosen)" if each.method is transfer.chosen else ""),
            auc_with_range(each.validation_auc),
            NOTHING if each.method is Method.RECALIBRATED else gain_with_range(each.gain),
            auc_with_range(each.test_auc),
        )
        for each in transfer.candidates
    ]
    header = ("Candidate", "Cross-validated AUC", "Gain over recalibrated", "Test AUC")
    sentence = f"{transfer.why} The test rows had no say."
    return Figure("Candidates", sentence, Table(header, rows))


def _matches(source: SourceFacts) -> Figure:
    skipped = source.skipped
    sentence = "Each one matched a feature here."
    if skipped:
        sentence = (
            f"{count_of(len(skipped), 'feature')} could not be matched. Where its trees ask for "
            "one, every patient goes the way that most of the source's did."
        )
    rows = [(each.name, percent(each.importance), _result(each)) for each in source.matches]
    table = Table(("Feature", "Importance there", "Here"), rows, words=(2,))
    return Figure(f"The features of {source.site}", sentence, table)


def _result(match: FeatureMatch) -> str:
    if match.local is None:
        return f"Skipped: {match.note}"
    matched = "Matched" if match.local == match.name else f"Matched with {match.local}"
    return f"{matched}, but {match.note}" if match.note else matched
