"""An analysis's settings as the database holds them."""

from dataclasses import dataclass, field
from typing import Self

from asthma_portal.formats import Format, Upgrade
from rules.knowledge.stored import StoredKnowledge
from rules.thresholds import Overrides
from scoring.settings.analysis import ModelSettings, Settings


@dataclass(frozen=True, kw_only=True)
class StoredSettings:
    """A change here needs an `Upgrade`. The knowledge of a stored analysis is always a draft."""

    model: ModelSettings = field(default_factory=ModelSettings)
    thresholds: Overrides = field(default_factory=Overrides)
    paper: bool = False
    sample_rows: int | None = None
    allowed_only: bool = False
    knowledge: StoredKnowledge | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        assert not settings.knowledge_is_final
        return cls(
            model=settings.model,
            thresholds=settings.thresholds,
            paper=settings.paper,
            sample_rows=settings.sample_rows,
            allowed_only=settings.allowed_only,
            knowledge=StoredKnowledge.of(settings.knowledge) if settings.knowledge else None,
        )

    def opened(self) -> Settings:
        return Settings(
            model=self.model,
            thresholds=self.thresholds,
            paper=self.paper,
            sample_rows=self.sample_rows,
            allowed_only=self.allowed_only,
            knowledge=self.knowledge.opened() if self.knowledge else None,
        )


SETTINGS = Format("analysis settings", StoredSettings, (Upgrade(),))
