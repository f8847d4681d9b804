"""Which kind of model an analysis gets: given, plain or borrowed, and perhaps a second one."""

from collections.abc import Sequence
from dataclasses import dataclass

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress, within
from scoring.risk.given_model import train_given
from scoring.risk.model import ValidatedModel
from scoring.risk.plain_model import TrainingData
from scoring.settings.analysis import Method, ModelSettings
from scoring.sharing.bundle import Bundle
from scoring.sharing.transfer import TransferFacts, borrow, local_learners
from scoring.subgroups.second_model import SecondModelFacts, add_second_model

KEEPS_ORDER = "A risk column keeps its own ranking, so it takes neither sources nor a second model."


@dataclass(frozen=True, eq=False)
class TrainingResult:
    validated: ValidatedModel
    transfer: TransferFacts | None = None
    second_model: SecondModelFacts | None = None

    @property
    def notices(self) -> list[str]:
        notices = self.transfer.notices if self.transfer else []
        return notices + ([self.second_model.verdict] if self.second_model else [])

    @property
    def borrowed(self) -> bool:
        return self.transfer is not None and self.transfer.chosen is not Method.LOCAL


def train(
    training_data: TrainingData,
    settings: ModelSettings,
    bundles: Sequence[Bundle],
    progress: Progress,
) -> TrainingResult:
    """Train the kind of model that the settings ask for. `bundles` holds their sources."""
    if training_data.table.layout.columns.risk:
        if settings.sources or settings.targeting:
            raise InputError(KEEPS_ORDER)
        return TrainingResult(
            train_given(training_data.table, training_data.split, training_data.features, settings)
        )

    targeting, transfer, second_model = settings.targeting, None, None
    for subgroup in targeting.subgroups if targeting else ():
        subgroup.as_spelled_in(training_data.table)
    step = within(progress, 0, 0.2) if targeting else progress
    if settings.sources:
        borrowed = borrow(training_data, _sources(settings, bundles), settings.transfer, step)
        attempt, learners, transfer = borrowed.attempt, borrowed.second_learners, borrowed.facts
    else:
        attempt, learners = training_data.learn(step), local_learners(training_data)
    if targeting:
        step = within(progress, 0.2, 1)
        attempt, second_model = add_second_model(training_data, attempt, learners, targeting, step)
    return TrainingResult(attempt, transfer, second_model)


def _sources(settings: ModelSettings, bundles: Sequence[Bundle]) -> list[Bundle]:
    by_source = {bundle.source: bundle for bundle in bundles}
    if absent := [source.site for source in settings.sources if source not in by_source]:
        raise InputError(f"The bundle from {absent[0]} that these settings name is not here.")
    return [by_source[source] for source in sorted(set(settings.sources))]
