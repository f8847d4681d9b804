"""All that an analysis depends on, apart from its table."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from asthma_portal.errors import InputError
from rules.items import Binning
from rules.knowledge import Knowledge, Resolution, resolve, with_suggestions
from rules.thresholds import Overrides
from scoring.settings.subgroup import Subgroup

MOST_SOURCES = 20
MOST_TARGETS = 8
LONGEST_REASON = 500


class Method(StrEnum):
    """The candidates of a site that has sources."""

    LOCAL = "local"
    STACKING = "stacking"
    BOOSTING = "boosting"
    RECALIBRATED = "recalibrated"


@dataclass(frozen=True, order=True)
class SourceSite:
    """Another site's bundle. Its checksum fixes its content."""

    site: str
    checksum: str


@dataclass(frozen=True, kw_only=True)
class Targeting:
    """Whom to train a second model for: these subgroups and, if `proposed`, the weak ones."""

    subgroups: tuple[Subgroup, ...] = ()
    proposed: bool = False
    by_outcome: bool = False

    def __post_init__(self) -> None:
        if not (self.subgroups or self.proposed):
            raise InputError("A second model needs a target subgroup.")
        if len(self.subgroups) > MOST_TARGETS:
            raise InputError(f"A second model takes at most {MOST_TARGETS} target subgroups.")


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """The settings that shape a model. Analyses of a cohort that agree on them share one.

    `top_features` is how many features rules may use; None lets them use all that the model does.
    `outcome_months` is how long after a row's index date its outcome is watched for.
    `transfer` forces one use of the sources; None lets cross-validation choose.
    `keep` names columns to learn from even if they seem to give the outcome away.
    `let_in` names protected columns to learn from, and `let_in_reason` says why.
    """

    top_features: int | None = 50
    outcome_months: int = 12
    seed: int = 0
    sources: tuple[SourceSite, ...] = ()
    transfer: Method | None = None
    targeting: Targeting | None = None
    keep: tuple[str, ...] = ()
    let_in: tuple[str, ...] = ()
    let_in_reason: str = ""

    def __post_init__(self) -> None:
        if len(self.sources) > MOST_SOURCES:
            raise InputError(f"An analysis takes at most {MOST_SOURCES} sources.")
        if bool(self.let_in) != bool(self.let_in_reason.strip()):
            raise InputError("To let a protected column in, both name it and give a reason.")
        if len(self.let_in_reason) > LONGEST_REASON:
            raise InputError(f"A reason takes at most {LONGEST_REASON} characters.")
        if self.transfer and not self.sources:
            raise InputError("A way to use the sources was chosen, but no source.")
        if self.top_features is not None and self.top_features < 1:
            raise InputError("Rules need at least one top feature.")
        if not 0 <= self.outcome_months <= 120:
            raise InputError("The outcome window must be between 0 and 120 months.")
        if not 0 <= self.seed < 2**31:
            raise InputError("The seed must be a whole number from 0 to 2,147,483,647.")

    def top_of(self, importance: dict[str, float]) -> tuple[str, ...]:
        return tuple(importance)[: self.top_features]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that an analysis depends on, apart from its table.

    `paper` takes the ranges and thresholds of Luo et al. 2020, and mines strong rules only.
    `sample_rows` mines a random sample of the training rows. `knowledge` supplies clinical cut
    points and wording and, with `allowed_only`, limits mining to the items that it allows.
    `knowledge_is_final` is for a `--curation` file, as opposed to a draft: see `marks_in_effect`.
    """

    model: ModelSettings = field(default_factory=ModelSettings)
    thresholds: Overrides = field(default_factory=Overrides)
    paper: bool = False
    sample_rows: int | None = None
    allowed_only: bool = False
    knowledge: Knowledge | None = None
    knowledge_is_final: bool = False

    def __post_init__(self) -> None:
        if self.sample_rows is not None and self.sample_rows < 100:
            raise InputError("A row sample needs at least 100 rows.")

    def marks_in_effect(self, binning: Binning) -> Resolution:
        """Resolve the knowledge for mining, the report and the files alike.

        An undecided item takes its suggested mark, unless the knowledge is final.
        """
        knowledge = self.knowledge or Knowledge()
        if not self.knowledge_is_final:
            knowledge = with_suggestions(knowledge, binning)
        return resolve(knowledge, binning)

    def mines_like(self, other: "Settings") -> bool:
        """Whether the two mine the same rules, though they may prune them differently."""
        return self._for_mining() == other._for_mining()

    def _for_mining(self) -> tuple[object, ...]:
        cut_points = self.knowledge.cut_points if self.knowledge else {}
        marks = (self.knowledge, self.knowledge_is_final) if self.allowed_only else ()
        thresholds = replace(self.thresholds, tau=None)
        return self.model, thresholds, self.paper, self.sample_rows, cut_points, marks
