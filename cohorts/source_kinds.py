"""The kinds of source that a cohort is built from, as pages and commands speak of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SourceKind:
    """`words` name it within a sentence. `options` are those of `BuildOptions` that not all have.

    `refresh` takes it with a flag of its name.
    """

    name: str
    words: str
    command: str
    options: tuple[str, ...]

    def takes(self, option: str) -> bool:
        return option in self.options or all(option not in each.options for each in KINDS.values())


FHIR = SourceKind("fhir", "a FHIR export", "fhir_cohort", ("mrn_system", "time_zone"))
CLAIMS = SourceKind("claims", "claims", "claims_cohort", ("date_order", "run_out_days"))
OMOP = SourceKind("omop", "an OMOP extract", "omop_cohort", ("date_order",))
PLAIN = SourceKind("plain", "plain files", "omop_cohort", ("date_order",))
KINDS = {each.name: each for each in (FHIR, CLAIMS, OMOP, PLAIN)}
