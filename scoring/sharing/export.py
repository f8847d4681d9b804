"""At a source site: find the top features, train the expanded simplified model, and bundle it."""

from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import cast

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress, silent, within
from cohorts.features import Feature, category_key
from cohorts.patient_table import PatientTable
from cohorts.tables.cells.names import Names
from cohorts.tables.cells.problems import listed
from scoring.risk.dual_model import DualModel
from scoring.risk.encoding import Encoding
from scoring.risk.model import ValidatedModel
from scoring.risk.plain_model import BoostedModel, TrainingData
from scoring.risk.screening import screen
from scoring.risk.split import split_rows
from scoring.settings.analysis import ModelSettings, Targeting
from scoring.sharing.bundle import (
    LEAST_PATIENTS,
    LONGEST_NAME,
    Bundle,
    SecondModel,
    SharedFeature,
    is_site_name,
)
from scoring.sharing.fingerprint import fingerprinted
from scoring.sharing.privacy import CoarsenedData, coarsen
from scoring.sharing.transfer import local_learners
from scoring.stats.auc import Estimate, auc_by_patient, beats_chance
from scoring.subgroups.second_model import SecondModelFacts, add_second_model

TOP_IMPORTANCE = 0.01
FEWEST_PATIENTS = 5 * LEAST_PATIENTS
NO_BETTER = "The model cannot be told from chance, so other sites will set this bundle aside."


@dataclass(frozen=True, kw_only=True)
class BundleOrder:
    """What to bundle. `dropped` features are left out, and `wanted` are other sites' top ones."""

    site: str
    model: ModelSettings = field(default_factory=ModelSettings)
    dropped: tuple[str, ...] = ()
    wanted: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not is_site_name(self.site):
            raise InputError(f"A site's name must be plain text, of 1 to {LONGEST_NAME} letters.")


@dataclass(frozen=True)
class MadeBundle:
    """A new bundle, with notices for the admin that do not travel."""

    bundle: Bundle
    notices: tuple[str, ...]


def wanted_by(bundles: Sequence[Bundle]) -> tuple[str, ...]:
    return tuple(sorted({name for bundle in bundles for name in bundle.top_features}))


def make_bundle(
    table: PatientTable, order: BundleOrder, key: str, progress: Progress = silent
) -> MadeBundle:
    """Train a model that is safe to share, and bundle it. `key` is the fingerprint's secret."""
    progress("Checking the columns", 0)
    full, notices = _training_data(table, order)
    step = within(progress, 0.05, 0.5, "Finding the top features")
    whole, _, second = _learn(full, full, order.model.targeting, step)
    targeting = None
    top = _top(whole.importance) or {full.features[0].name}
    if second and second.adopted:
        top |= _top(second.importance)
        targeting = order.model.targeting

    names = Names(feature.name for feature in full.features)
    found = {name: names.find(name) for name in order.wanted}
    if lacking := [name for name, ours in found.items() if ours is None]:
        notices.append(f"Other sites' top features that were skipped here: {listed(lacking)}.")
    training_data = full.limited_to({*top, *filter(None, found.values())})
    coarse = coarsen(training_data)
    step = within(progress, 0.5, 0.9, "Training the model to share")
    first, dual, again = _learn(training_data, coarse.training_data, targeting, step)
    second = again or second

    progress("Removing what could single out a patient", 0.9)
    bundle = _bundle(
        order.site,
        coarse,
        dual,
        _target_names(training_data, second),
        top,
        _auc(training_data, whole, first),
    )
    bundle = fingerprinted(bundle, table, key)
    notices += [second.verdict] if second else []
    return MadeBundle(bundle, (*notices, *([] if beats_chance(bundle.auc) else [NO_BETTER])))


def _learn(
    training_data: TrainingData,
    visible: TrainingData,
    targeting: Targeting | None,
    progress: Progress,
) -> tuple[ValidatedModel, ValidatedModel, SecondModelFacts | None]:
    """The first model, and the dual one if it is adopted. Trees see only what `visible` holds."""
    if targeting is None:
        first = visible.learn(progress)
        return first, first, None
    first, step = visible.learn(within(progress, 0, 0.2)), within(progress, 0.2, 1)
    return first, *add_second_model(training_data, first, local_learners(visible), targeting, step)


def _top(importance: dict[str, float]) -> set[str]:
    """Name the features that reach TOP_IMPORTANCE or, if none does, the highest."""
    bar = min(TOP_IMPORTANCE, max(importance.values(), default=0))
    return {name for name, share in importance.items() if share >= bar}


def _target_names(training_data: TrainingData, second: SecondModelFacts | None) -> tuple[str, ...]:
    """Name the target subgroups, but not a rare one, as its name holds a category."""
    return tuple(
        target.name
        if len(set(training_data.patient[target.subgroup.members(training_data.table)]))
        >= LEAST_PATIENTS
        else "A small subgroup"
        for target in (second.targets if second else ())
    )


def _training_data(table: PatientTable, order: BundleOrder) -> tuple[TrainingData, list[str]]:
    if table.keys["id"][table.labelled].nunique() < FEWEST_PATIENTS:
        raise InputError(
            f"A bundle needs at least {FEWEST_PATIENTS} patients with a known outcome, so that "
            "none of them stands out in it."
        )
    split = split_rows(table, order.model)
    screened = screen(table, split, order.model)
    features = [feature for feature in screened.features if feature.name not in order.dropped]
    if not features:
        raise InputError("Every feature is dropped, so there is nothing to learn from.")
    notices = [*table.layout.notices, *screened.notices]
    return TrainingData(
        table, split, features, order.model.seed, withheld=screened.withheld
    ), notices


def _auc(training_data: TrainingData, *attempts: ValidatedModel) -> Estimate | None:
    """The lowest of the models' AUCs, since picking top features on these rows flatters one."""
    training = training_data.split.training
    outcome, patient = training_data.table.outcome[training], training_data.patient[training]
    aucs = (auc_by_patient(outcome, each.risk[training], patient) for each in attempts)
    auc = min(filter(None, aucs), key=lambda each: each.value, default=None)
    return auc and Estimate(*(round(value, 3) for value in astuple(auc)))


def _bundle(
    site: str,
    coarse: CoarsenedData,
    dual: ValidatedModel,
    targets: tuple[str, ...],
    top: Collection[str],
    auc: Estimate | None,
) -> Bundle:
    table, finished = coarse.training_data.table, dual.finish()
    model, second = finished, None
    if isinstance(finished, DualModel):
        model = finished.first
        second = SecondModel(targets, coarse.shareable(cast(BoostedModel, finished.second)))
    shared = [
        SharedFeature(
            _definition(feature, model.forest.encoding),
            importance=round(dual.importance.get(feature.name, 0), 4),
            top=feature.name in top,
        )
        for feature in coarse.training_data.features
    ]
    return Bundle(
        site=site,
        outcome=table.layout.columns.outcome,
        rows=round(int(table.labelled.sum()), -1),
        events=round(int(table.outcome.sum()), -1),
        auc=auc,
        features=tuple(sorted(shared, key=lambda each: -each.importance)),
        model=coarse.shareable(model),
        second=second,
    )


def _definition(feature: Feature, encoding: Encoding) -> Feature:
    """Strip a feature's wording of the rare categories that a data dictionary names."""
    vocabulary = encoding.vocabularies.get(feature.name)
    common = vocabulary.common if vocabulary else ()
    words = feature.wording.values.items()
    values = {value: text for value, text in words if category_key(value) in common}
    return replace(feature, wording=replace(feature.wording, values=values))
