"""What an import found, and what it could not compute."""

from dataclasses import dataclass
from datetime import date

from asthma_portal.plurals import count_of
from cohorts.records.codes.mapping import Tally
from cohorts.records.options import BuildOptions


@dataclass(frozen=True)
class Omission:
    """Features, by label, that are blank in every row for one reason."""

    reason: str
    features: tuple[str, ...]


@dataclass(frozen=True)
class SourceCounts:
    """Calendar `years` with the condition, their `patients`, and everyone's hospital care."""

    patients: int
    years: int
    ed_visits: int
    stays: int
    stays_from_ed: int

    def facts(self, condition: str) -> list[tuple[str, str]]:
        years = f"{count_of(self.years, 'calendar year')} of {count_of(self.patients, 'patient')}"
        care = (
            f"{count_of(self.ed_visits, 'ED visit')} with no stay, and "
            f"{count_of(self.stays, 'stay')}, of which {self.stays_from_ed:,} began in the ED"
        )
        return [
            (f"Years with {condition}", f"{years}, before any year of death"),
            ("Hospital care for any cause", care),
        ]


@dataclass(frozen=True, kw_only=True)
class Report:
    """`tables` has the rows of each table that was found, and `absent` the others.

    `source` is the name of its kind.
    """

    source: str = ""
    tables: dict[str, int]
    absent: tuple[str, ...]
    persons: int
    condition: str
    with_condition: int
    patients: int
    rows: int
    labelled: int
    events: int
    left_out_for_death: int
    extract_end: date
    index_date: date
    options: BuildOptions
    features: int
    omissions: tuple[Omission, ...]
    notices: tuple[str, ...]
    recognition: tuple[Tally, ...] = ()
    principal_rule: str = ""
    counts: SourceCounts | None = None

    @property
    def computed(self) -> int:
        return self.features - sum(len(each.features) for each in self.omissions)

    @property
    def facts(self) -> list[tuple[str, str]]:
        """The same lines for the page and the terminal."""
        diagnosis = "a principal" if self.options.outcome_diagnosis == "principal" else "any"
        diagnosed = f"{self.with_condition:,} with {self.condition}"
        outcome = f"with {diagnosis} diagnosis of {self.condition}"
        return [
            ("Persons", f"{self.persons:,}, of whom {diagnosed} at some time"),
            *(self.counts.facts(self.condition) if self.counts else ()),
            (
                "Cohort",
                f"{count_of(self.rows, 'patient-year')} of {count_of(self.patients, 'patient')}",
            ),
            ("Left out for death", count_of(self.left_out_for_death, "patient-year")),
            ("Outcome", f"An ED visit or a stay next year {outcome}"),
            ("Poor outcomes", f"{self.events:,} of {self.labelled:,} whose next year is covered"),
            ("Outcome not known yet", count_of(self.rows - self.labelled, "patient-year")),
            ("Extract ends", self.extract_end.isoformat()),
            ("Index date", self.index_date.isoformat()),
            ("Features", f"{self.computed} of {self.features} computed"),
            *self.codes_in_words,
        ]

    @property
    def codes_in_words(self) -> list[tuple[str, str]]:
        """Nothing for a cohort that was built before codes were counted."""
        counts = [(each.title, each.in_words) for each in self.recognition]
        return [("Principal diagnosis", self.principal_in_words), *counts] if counts else []

    @property
    def principal_in_words(self) -> str:
        if self.principal_rule or self.options.outcome_diagnosis == "principal":
            return self.principal_rule or "As the extract marks it."
        return "Any diagnosis stands in for it in the outcome, as you chose."
