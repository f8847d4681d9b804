"""Which columns a model may learn from: all but those that give the outcome away."""

from dataclasses import dataclass

from asthma_portal.errors import InputError
from cohorts.features import Feature
from cohorts.patient_table import PatientTable
from scoring.risk.leaks import leak_signs
from scoring.risk.single_columns import SingleColumn, single_columns
from scoring.risk.split import Split
from scoring.settings.analysis import ModelSettings

HOW_TO_KEEP = "If a column is truly known before the outcome, name it with --keep."


@dataclass(frozen=True, eq=False)
class ScreenedFeatures:
    """The features to learn from, the best single one, and those that give the outcome away."""

    features: list[Feature]
    baseline: SingleColumn
    left_out: dict[str, str]
    notices: list[str]


def screen(table: PatientTable, split: Split, settings: ModelSettings) -> ScreenedFeatures:
    """Leave out the columns that give the outcome away, judged on the training rows alone."""
    columns, keep = single_columns(table, split), {*table.layout.columns.keep, *settings.keep}
    signs = leak_signs(table, split.training, {column.name: column.auc for column in columns})
    left_out = {name: sign for name, sign in signs.items() if name not in keep}
    notices = [_leak(name, sign, kept=name in keep) for name, sign in signs.items()]
    features = [feature for feature in table.layout.features if feature.name not in left_out]
    if not features:
        leaks = (f"“{name}” gives the outcome away. {sign}" for name, sign in left_out.items())
        raise InputError(" ".join(["No column is left to learn from.", *leaks, HOW_TO_KEEP]))
    baseline = next(column for column in columns if column.name not in left_out)
    return ScreenedFeatures(features, baseline, left_out, notices)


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
