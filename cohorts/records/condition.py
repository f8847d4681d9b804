"""Everything that makes a cohort one condition's, as a value that is handed to the builder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cohorts.features import Feature
from cohorts.records.catalog.definitions import Definition
from cohorts.records.catalog.people import DEMOGRAPHICS
from cohorts.records.codes.care import PAYER_CHOICES, VISIT_CHOICES, MeasurementCode
from cohorts.records.codes.findings import DiagnosisLists
from cohorts.records.codes.lists import Code, CodeList
from cohorts.records.codes.mapping import NONE_OF_THESE, Choice, Choices
from cohorts.records.options import OutcomeDiagnosis


@dataclass(frozen=True)
class DrugLists:
    """`tags` gives a drug's classes. `product_name` names one that the source only codes.

    `choices` are what a site may map a drug to.
    """

    ingredients: tuple[CodeList, ...]
    tags: Callable[[Code], set[str]]
    product_name: Callable[[Code], str] = lambda code: ""
    choices: dict[str, Choice] = field(default_factory=dict)


@dataclass(frozen=True)
class Course:
    """An event of this `kind`: a run of medication orders that have every tag in `of`.

    An order within `gap_days` of the end of earlier ones' supply continues their course.
    """

    kind: str
    label: str
    of: str
    gap_days: int


@dataclass(frozen=True)
class SnapshotParts:
    """What a patient's page opens with, named by the features that choose the records.

    `medicines` is the feature of the condition's drugs. `roles` has, by tag, what to call one: the
    first that fits. `latest` has, by label, each feature whose latest record is shown.
    """

    medicines: str
    roles: dict[str, str]
    latest: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Condition:
    """A patient is in its cohort in each year with one of its diagnoses.

    `name` and `codes_in_words` are as a sentence would have them. `outcome` names the column that
    says whether an ED visit or a stay for it followed. `lanes` has, by each label on the timeline,
    the feature whose records it draws. `starters` is a TOML file of interventions.
    Its events are its `courses`, deaths, and hospital visits, which its diagnoses make its own.
    """

    name: str
    codes_in_words: str
    outcome: str
    diagnoses: DiagnosisLists
    drugs: DrugLists
    procedures: tuple[CodeList, ...] = ()
    readings: tuple[MeasurementCode, ...] = ()
    courses: tuple[Course, ...] = ()
    catalog: tuple[Definition, ...]
    lanes: dict[str, str]
    snapshot: SnapshotParts | None = None
    starters: Path

    @property
    def tag(self) -> str:
        """What its diagnoses, and the visits that have one, are tagged with."""
        return self.diagnoses.codes.tag

    @property
    def a_diagnosis(self) -> str:
        return f"{'an' if self.name[0].lower() in 'aeiou' else 'a'} {self.name} diagnosis"

    @property
    def population(self) -> str:
        return (
            f"Living patients of any age with {self.a_diagnosis} in the past 12 months "
            f"({self.codes_in_words}). A patient has a row for each such year."
        )

    def outcome_definition(self, diagnosis: OutcomeDiagnosis) -> str:
        which = "its principal diagnosis" if diagnosis == "principal" else "any of its diagnoses"
        return f"An ED visit or a hospital stay in the next year, with {self.name} as {which}."

    @cached_property
    def choices(self) -> Choices:
        """What a site may map its codes to."""
        return {
            "visit": VISIT_CHOICES | NONE_OF_THESE,
            "drug": self.drugs.choices | NONE_OF_THESE,
            "payer": PAYER_CHOICES | NONE_OF_THESE,
        }

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        return {each.name: each for each in self.catalog}

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return (*DEMOGRAPHICS, *(each.feature for each in self.catalog))
