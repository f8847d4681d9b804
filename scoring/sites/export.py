"""At a source site: find the top features, train the expanded simplified model, and bundle it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress, silent, within
from cohorts.features import Feature, category_key
from cohorts.patient_table import PatientTable
from cohorts.tables.names import Names
from cohorts.tables.problems import listed
from scoring.auc import auc_interval, beats_chance
from scoring.fit import screen
from scoring.risk.boosted import Lesson
from scoring.risk.encoding import Encoding
from scoring.risk.model import Attempt
from scoring.settings import ModelSettings
from scoring.sites.bundle import (
    LEAST_PATIENTS,
    LONGEST_NAME,
    Bundle,
    SecondModel,
    SharedFeature,
    is_site_name,
)
from scoring.sites.privacy import Coarsened, coarsen
from scoring.sites.transfer import local_learners
from scoring.split import split_rows
from scoring.subgroups.dual_model import DualModel
from scoring.subgroups.second_model import add_second_model

TOP_IMPORTANCE = 0.01
FEWEST_PATIENTS = 5 * LEAST_PATIENTS
NO_BETTER = "The model cannot be told from chance, so other sites will set this bundle aside."


@dataclass(frozen=True, kw_only=True)
class Order:
    """What to bundle. `dropped` features are left out, and `wanted` are other sites' top ones."""

    site: str
    model: ModelSettings = field(default_factory=ModelSettings)
    dropped: tuple[str, ...] = ()
    wanted: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not is_site_name(self.site):
            raise InputError(f"A site's name must be plain text, of 1 to {LONGEST_NAME} letters.")


@dataclass(frozen=True)
class Made:
    """The notices are for the admin, and do not travel."""

    bundle: Bundle
    notices: tuple[str, ...]


def wanted_by(bundles: Sequence[Bundle]) -> tuple[str, ...]:
    return tuple(sorted({name for bundle in bundles for name in bundle.top_features}))


def make_bundle(table: PatientTable, order: Order, progress: Progress = silent) -> Made:
    progress("Checking the columns", 0)
    full, notices = _lesson(table, order)
    importance = full.learn(within(progress, 0.05, 0.4, "Finding the top features")).importance
    top = [name for name, share in importance.items() if share >= TOP_IMPORTANCE]
    top = top or list(importance) or [full.features[0].name]
    names = Names(feature.name for feature in full.features)
    found = {name: names.find(name) for name in order.wanted}
    if lacking := [name for name, ours in found.items() if ours is None]:
        notices.append(f"Other sites' top features that were skipped here: {listed(lacking)}.")

    lesson = full.limited_to({*top, *filter(None, found.values())})
    coarse = coarsen(lesson)
    first = coarse.lesson.learn(within(progress, 0.4, 0.6, "Training the model to share"))
    dual, targets = first, ()
    if order.model.targeting:
        learners, step = local_learners(coarse.lesson), within(progress, 0.6, 0.9)
        dual, facts = add_second_model(lesson, first, learners, order.model.targeting, step)
        patients = (set(lesson.patient[each.subgroup.members(table)]) for each in facts.targets)
        targets = tuple(
            each.name if len(own) >= LEAST_PATIENTS else "A small subgroup"
            for each, own in zip(facts.targets, patients, strict=True)
        )
        notices.append(facts.verdict)

    progress("Removing what could single out a patient", 0.9)
    bundle = _bundle(order.site, coarse, first, dual, targets, top)
    return Made(bundle, (*notices, *([] if beats_chance(bundle.auc) else [NO_BETTER])))


def _lesson(table: PatientTable, order: Order) -> tuple[Lesson, list[str]]:
    if table.keys["id"][table.labelled].nunique() < FEWEST_PATIENTS:
        raise InputError(
            f"A bundle needs at least {FEWEST_PATIENTS} patients with a known outcome, so that "
            "none of them stands out in it."
        )
    split = split_rows(table, order.model)
    screened = screen(table, split)
    features = [feature for feature in screened.features if feature.name not in order.dropped]
    if not features:
        raise InputError("Every feature is dropped, so there is nothing to learn from.")
    notices = [*table.layout.notices, *screened.notices]
    return Lesson(table, split, features, order.model.seed), notices


def _bundle(
    site: str,
    coarse: Coarsened,
    first: Attempt,
    dual: Attempt,
    targets: tuple[str, ...],
    top: Collection[str],
) -> Bundle:
    table, training = coarse.lesson.table, coarse.lesson.split.training
    model, second = dual.finish(), None
    if isinstance(model, DualModel):
        model, second = model.first, SecondModel(targets, coarse.shareable(model.second))
    shared = [
        SharedFeature(
            _definition(feature, model.forest.encoding),
            importance=round(dual.importance.get(feature.name, 0), 4),
            top=feature.name in top,
        )
        for feature in coarse.lesson.features
    ]
    auc = auc_interval(table.outcome[training], first.risk[training])
    return Bundle(
        site=site,
        outcome=table.layout.columns.outcome,
        rows=round(int(table.labelled.sum()), -1),
        events=round(int(table.outcome.sum()), -1),
        auc=auc and replace(auc, **{name: round(value, 3) for name, value in vars(auc).items()}),
        features=tuple(sorted(shared, key=lambda each: -each.importance)),
        model=coarse.shareable(model),
        second=second,
    )


def _definition(feature: Feature, encoding: Encoding) -> Feature:
    """A data dictionary names rare categories too, and those stay here."""
    vocabulary = encoding.vocabularies.get(feature.name)
    common = vocabulary.common if vocabulary else ()
    words = feature.wording.values.items()
    values = {value: text for value, text in words if category_key(value) in common}
    return replace(feature, wording=replace(feature.wording, values=values))
