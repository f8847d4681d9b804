"""How faithful the reasons are, in words that the report and the workbench share."""

from scoring.evaluation.faithfulness import Faithfulness
from scoring.report.blocks import Table
from scoring.report.numbers import NOTHING, share_of

WEIGHTS = (
    "A value's weight is how far the patient's log odds fall when other patients' values take its "
    "place, and the main driver is the heaviest. A value with 70% of that weight counts as it; "
    "one with half is large, and one with under a tenth adds nothing. Reasons are picked by these "
    "same weights, so this shows that they are true to the model, not that they are causes."
)
STEADINESS = (
    "For steadiness, trees on the top features were grown on all the training patients, and again "
    "on a random 90% of them. Each model picked first reasons for flagged test rows, from the same "
    "rules, and the figure is the Jaccard index of their features: 1 if they always agree. Ranges "
    "were not cut again nor rules mined again, so a whole new analysis would change more."
)


def table(found: Faithfulness, steadiness: float | None) -> Table:
    steady = NOTHING if steadiness is None else f"{steadiness:.2f}"
    rows = [
        (
            "Main driver in the first reason",
            share_of(found.main_driver_first),
            "95% or more",
        ),
        ("Large drivers named somewhere", share_of(found.large_drivers_named), "75% or more"),
        ("Conditions that add nothing", share_of(found.idle_conditions), "12% at most"),
        ("Conditions that lower the risk", share_of(found.lowering_conditions), "2% at most"),
        ("Conditions to read, on average", f"{found.conditions_each:.1f}", "6 at most"),
        ("Rates over twice the patient's risk", share_of(found.rates_too_high), "2% at most"),
        ("Steadiness of the first reason", steady, NOTHING),
    ]
    return Table(("Measure", "Found", "Aim"), rows)
