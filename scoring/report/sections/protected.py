"""Whether the model learned from protected columns, and what they would add."""

from scoring.evaluation import Evaluation
from scoring.report.blocks import Figure, Paragraph, Section, Table
from scoring.report.numbers import NOT_ESTIMABLE, gain_with_range
from scoring.subgroups.protected import FEATURES_COMPARED, ProtectedFacts

COMPARED = (
    f"AUC on the test rows, of two quick models of up to {FEATURES_COMPARED} top features. They "
    "differ only in that one has every protected column too. Neither scores any patient. Where a "
    "change's 95% interval spans 0, chance could give it."
)


def section(evaluation: Evaluation) -> Section | None:
    if (facts := evaluation.protected) is None:
        return None
    blocks = Paragraph(in_words(facts)), comparison(facts)
    return Section("protected", "Protected columns", blocks)


def in_words(facts: ProtectedFacts) -> str:
    withheld = (
        f"Left out of the model: {', '.join(facts.withheld)}. Changing such a value moves no risk "
        "that the portal works out, though other columns may still reflect it."
    )
    let_in = f"Let into the model: {', '.join(facts.let_in)}. The reason given: “{facts.reason}”"
    return " ".join([withheld] * bool(facts.withheld) + [let_in] * bool(facts.let_in))


def comparison(facts: ProtectedFacts) -> Figure:
    rows = [
        (
            name,
            f"{each.rows:,}",
            f"{each.events:,}",
            *(NOT_ESTIMABLE if auc is None else f"{auc:.3f}" for auc in (each.before, each.after)),
            gain_with_range(each.gain),
        )
        for name, each in facts.changes.items()
    ]
    header = ("Subgroup", "Rows", "With the outcome", "AUC without", "AUC with", "Change")
    return Figure("Accuracy with and without protected columns", COMPARED, Table(header, rows))
