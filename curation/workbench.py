"""A program's draft, applied to the analysis that it is being reviewed on."""

from dataclasses import dataclass, replace

from django.urls import reverse

from asthma_portal.caching import cached_property
from asthma_portal.programs.models import User
from cohorts.patient_table import Layout
from curation.actions import Seen
from curation.flagged_patients import ExplainedCounts, flagged_of, tally
from curation.live_patients import PatientsOf, scored_by
from curation.models import Draft, Edit, EditedFeature, Feedback, Release
from curation.words import Words
from rules.knowledge import Mark
from rules.knowledge.conditions import never_met
from scoring.models import Analysis


@dataclass(frozen=True)
class FeatureItems:
    """One feature, as a step of the review. `number` is its place in the analysis."""

    number: int
    name: str
    label: str
    url: str
    protected: bool
    dependents: int
    marks: list[Mark]

    @property
    def allowed(self) -> int:
        return sum(bool(mark.allowed) for mark in self.marks)

    @property
    def undecided(self) -> int:
        return sum(mark.allowed is None for mark in self.marks)

    @property
    def carried(self) -> int:
        return sum(mark.allowed is not None and bool(mark.carried_from) for mark in self.marks)

    @property
    def interventions(self) -> list[str]:
        return list(dict.fromkeys(name for mark in self.marks for name in mark.interventions))


class Workbench:
    """The draft applied to its analysis, as it was at the start of one request."""

    def __init__(
        self, draft: Draft, analysis: Analysis, patients_of: PatientsOf = scored_by
    ) -> None:
        self.program, self.analysis, self.knowledge = draft.program, analysis, draft.knowledge
        self.seen = Seen.of(draft)
        self.rule_set = analysis.rule_set()
        self.binning = self.rule_set.binning
        self.explainer = draft.explainer(self.rule_set)
        self.patients_of, self.patients = patients_of, patients_of(analysis)
        self.flagged = flagged_of(self.rule_set, self.patients.ranking, analysis)
        self.marks = self.explainer.resolution.marks
        self.words = Words.of(self.explainer, self.patients.ranking.table)

    @cached_property
    def layout(self) -> Layout:
        return self.analysis.cohort.layout

    def reloaded(self) -> "Workbench":
        draft = Draft.objects.of(self.program)
        return Workbench(draft, draft.analysis or self.analysis, self.patients_of)

    @cached_property
    def tally(self) -> ExplainedCounts:
        return tally(self.explainer, self.flagged)

    @cached_property
    def features(self) -> list[FeatureItems]:
        """All the analysis's features, by number."""
        root = reverse("curation:workbench", args=[self.program.slug])
        return [
            FeatureItems(
                number=number,
                name=feature.name,
                label=self.words.feature(feature.name),
                url=f"{root}analyses/{self.analysis.pk}/features/{number}/",
                protected=feature.protected,
                dependents=self.flagged.dependents[feature.name],
                marks=[self.marks[item] for item in self.binning.items_of[feature.name]],
            )
            for number, feature in enumerate(self.binning.features)
        ]

    @cached_property
    def to_review(self) -> list[FeatureItems]:
        """The features that have items, in the order of review."""
        with_items = (feature for feature in self.features if feature.marks)
        return sorted(with_items, key=lambda feature: -feature.dependents)

    @cached_property
    def feature_named(self) -> dict[str, FeatureItems]:
        return {feature.name: feature for feature in self.to_review}

    @property
    def reviewed(self) -> int:
        return sum(not feature.undecided for feature in self.to_review)

    @property
    def undecided(self) -> int:
        return sum(mark.allowed is None for mark in self.marks)

    @property
    def carried(self) -> int:
        return sum(feature.carried for feature in self.to_review)

    @property
    def protected_in_use(self) -> list[str]:
        allowed = {feature.name for feature in self.to_review if feature.allowed}
        checked = {item.feature for check in self.knowledge.checks for item in check.items}
        protected = (feature.name for feature in self.layout.features if feature.protected)
        return [self.words.feature(name) for name in protected if name in allowed | checked]

    @property
    def unreviewed_checks(self) -> int:
        return sum(check.model_written for check in self.knowledge.checks)

    @property
    def never_met(self) -> list[str]:
        """What is said of each check, and intervention in use, that the data rules out."""
        in_use = (each for each in self.knowledge.interventions if each.name in self._in_use)
        return never_met(
            replace(self.knowledge, interventions=tuple(in_use)), self.patients.ranking.table
        )

    @cached_property
    def _in_use(self) -> set[str]:
        attached = {name for mark in self.marks if mark.allowed for name in mark.interventions}
        return attached | {name for check in self.knowledge.checks for name in check.interventions}

    @property
    def unreviewed_in_use(self) -> int:
        """How many model-written interventions are on allowed ranges or on checks."""
        return sum(
            each.model_written and each.name in self._in_use
            for each in self.knowledge.interventions
        )

    def next_undecided(self, place: int) -> FeatureItems | None:
        """Find the first feature with an undecided item, from this place on and round again."""
        in_turn = self.to_review[place:] + self.to_review[:place]
        return next((feature for feature in in_turn if feature.undecided), None)

    def resume_at(self, user: User) -> FeatureItems | None:
        """Find where the user left off: the feature that they last edited, or one after it."""
        own = Edit.objects.filter(program=self.program, by=user).values("pk")[:1]
        names = EditedFeature.objects.filter(edit__in=own).values_list("name", flat=True)[:2]
        last = self.feature_named.get(names[0]) if len(names) == 1 else None
        return self.next_undecided(self.to_review.index(last) if last else 0)

    @cached_property
    def live(self) -> Release | None:
        return Release.objects.published(self.program)

    @property
    def is_published(self) -> bool:
        return self.live is not None and self.live.holds(self.analysis, self.knowledge)

    @cached_property
    def open_feedback(self) -> int:
        """How many rules have open feedback."""
        return Feedback.objects.open(self.program).values("stored_items").distinct().count()

    @cached_property
    def newer(self) -> Analysis | None:
        finished = Analysis.objects.finished().filter(program=self.program)
        return finished.filter(pk__gt=self.analysis.pk).defer("stored_settings").first()
