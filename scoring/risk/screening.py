"""Which columns a model may learn from: not the protected, nor those that give outcomes away."""

from dataclasses import dataclass

from asthma_portal.errors import InputError
from cohorts.features import Feature
from cohorts.patient_table import Layout, PatientTable
from cohorts.tables.cells.names import Names
from cohorts.tables.cells.problems import listed
from scoring.risk.leaks import leak_signs
from scoring.risk.single_columns import SingleColumn, single_columns
from scoring.risk.split import Split
from scoring.settings.analysis import ModelSettings

HOW_TO_KEEP = "If a column is truly known before the outcome, name it with --keep."
WITHHELD = (
    "Protected, and so left out of the model: {}. An admin can let a column in with a reason, on "
    "the analysis's page or with --let-in."
)
GIVEN = (
    "Protected, and so in no reason unless a clinician allows it: {}. The risks were made "
    "elsewhere, and may depend on these columns."
)
LET_IN = "Protected, but let into the model by choice: {}. The reason given: “{}”"


@dataclass(frozen=True, eq=False)
class ScreenedFeatures:
    """The features to learn from, the best single one, and those that give the outcome away.

    Of the protected features, those that are not `let_in` are `withheld`.
    """

    features: list[Feature]
    baseline: SingleColumn
    left_out: dict[str, str]
    notices: list[str]
    withheld: tuple[str, ...]
    let_in: tuple[str, ...]


def screen(table: PatientTable, split: Split, settings: ModelSettings) -> ScreenedFeatures:
    """Leave out protected columns, and those that give the outcome away on the training rows."""
    let_in = protected_named(table.layout, settings.let_in)
    withheld = tuple(name for name in protected_in(table.layout) if name not in let_in)
    directions = table.layout.columns.directions
    barred = {*withheld, *(name for name, each in directions.items() if not each.sign)}
    columns, keep = single_columns(table, split), {*table.layout.columns.keep, *settings.keep}
    signs = leak_signs(table, split.training, {column.name: column.auc for column in columns})
    signs = {name: sign for name, sign in signs.items() if name not in barred}
    left_out = {name: sign for name, sign in signs.items() if name not in keep}
    notices = [_leak(name, sign, kept=name in keep) for name, sign in signs.items()]
    said = GIVEN if table.layout.columns.risk else WITHHELD
    protection = [said.format(listed(withheld, most=50))] if withheld else []
    protection += [LET_IN.format(listed(let_in, most=50), settings.let_in_reason)] if let_in else []
    barred.update(left_out)
    features = [feature for feature in table.layout.features if feature.name not in barred]
    if not features:
        leaks = [f"“{name}” gives the outcome away. {sign}" for name, sign in left_out.items()]
        leaks += [HOW_TO_KEEP] if leaks else []
        raise InputError(" ".join(["No column is left to learn from.", *protection, *leaks]))
    baseline = next(column for column in columns if column.name not in barred)
    return ScreenedFeatures(features, baseline, left_out, notices + protection, withheld, let_in)


def protected_in(layout: Layout) -> list[str]:
    return [feature.name for feature in layout.features if feature.protected]


def protected_named(layout: Layout, names: tuple[str, ...]) -> tuple[str, ...]:
    """The table's spelling of these protected features. Refuses any other name."""
    protected = protected_in(layout)
    found = {name: Names(protected).find(name) for name in names}
    if others := [name for name, ours in found.items() if ours is None]:
        raise InputError(f"Only a protected feature can be let in, and not {listed(others)}.")
    return tuple(name for name in protected if name in found.values())


def _leak(name: str, sign: str, *, kept: bool) -> str:
    if kept:
        return (
            f"“{name}” was kept by choice, though it seems to give the outcome away. {sign} "
            "Unless it is known before the outcome, every figure here is too good."
        )
    return (
        f"“{name}” gives the outcome away, so it was left out. {sign} If it is truly known before "
        "the outcome, an admin can keep it, on the analysis's page or with --keep."
    )
