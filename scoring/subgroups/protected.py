"""What protected columns would add to accuracy, overall and in each subgroup."""

from dataclasses import dataclass, replace

import numpy as np

from asthma_portal.arrays import FloatArray, IntArray
from scoring.risk.boosting import RIDGE_SHARE, Hyperparameters
from scoring.risk.plain_model import TrainingData
from scoring.settings.subgroup import wording_of
from scoring.subgroups.second_model import Change, change_in
from scoring.subgroups.standings import subgroups_of

FEATURES_COMPARED = 20
ROUNDS = 40


@dataclass(frozen=True)
class ProtectedFacts:
    """Which protected features the model has, and why.

    `changes` has the test rows' AUC without any of them and with all, by each subgroup's name.
    """

    withheld: tuple[str, ...]
    let_in: tuple[str, ...]
    reason: str
    changes: dict[str, Change]


def with_and_without(
    training_data: TrainingData, let_in: tuple[str, ...], reason: str, importance: dict[str, float]
) -> ProtectedFacts | None:
    """Compare two quick models of the top features. Only one has the protected ones too."""
    table, split = training_data.table, training_data.split
    protected = [*training_data.withheld, *let_in]
    if not protected:
        return None
    offered = {feature.name for feature in training_data.features}.difference(protected)
    top = [name for name in importance if name in offered][:FEATURES_COMPARED]
    everything = replace(training_data, features=table.layout.features)
    without, with_them = (_margin(everything.limited_to(each)) for each in (top, top + protected))

    columns, wording = table.layout.columns, wording_of(table.layout)
    groups: dict[str, IntArray] = {"Everyone": split.test}
    for column in dict.fromkeys(filter(None, (*protected, *columns.subgroup, columns.age))):
        for subgroup, members in subgroups_of(table, column, split.training):
            groups[subgroup.in_words(wording)] = split.test[members[split.test]]
    changes = {
        name: change_in(training_data, rows, without, with_them)
        for name, rows in groups.items()
        if len(rows)
    }
    return ProtectedFacts(training_data.withheld, let_in, reason, changes)


def _margin(training_data: TrainingData) -> FloatArray:
    """Score the test rows. Every tree sees every column, so that luck parts two models little."""
    table, split = training_data.table, training_data.split
    margin = np.zeros(len(table))
    if training_data.features:
        recipe = Hyperparameters(2, 0.15, training_data.seed, ROUNDS, 1, RIDGE_SHARE)
        forest = training_data.forest(recipe, split.training)
        margin[split.test] = forest.margin(forest.encoding.encode(table.values, split.test))
    return margin
