"""Small extracts, written a record at a time."""

from collections import defaultdict
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cohorts.records.options import BuildOptions
from cohorts.sources import build_from_extract

STAY, CLINIC, ED, ED_AND_STAY = 9201, 9202, 9203, 262
OUTCOME = "hospital_visit_next_year"
PRINCIPAL = 32902
END = date(2021, 12, 31)


class Extract:
    """`tables` has each table's rows as dictionaries, which a test may change as it likes."""

    def __init__(self):
        self.tables = defaultdict(list)

    def add(self, table, **cells):
        self.tables[table].append(cells)

    def patient(self, person_id, born=1980, **cells):
        self.add("person", person_id=person_id, year_of_birth=born, **cells)
        return Chart(self, person_id)

    def with_asthma(self, person_id, day="2020-02-01", **cells):
        return self.patient(person_id, **cells).visit(day, CLINIC, "J45.909")

    def named(self, concept, name):
        self.add("concept", concept_id=concept, concept_name=name)
        return concept

    def frames(self):
        return {name: pd.DataFrame(rows, dtype=object) for name, rows in self.tables.items()}

    def write(self, folder, **options):
        folder.mkdir(exist_ok=True)
        for name, frame in self.frames().items():
            frame.to_csv(folder / f"{name}.csv", index=False, **options)
        return folder

    def build(self, **options):
        with TemporaryDirectory() as folder:
            return built(self.write(Path(folder)), **options)


class Chart:
    def __init__(self, extract, person_id):
        self.extract, self.person_id = extract, person_id

    def add(self, table, **cells):
        self.extract.add(table, person_id=self.person_id, **cells)
        return self

    def visit(self, day, concept, *codes, until=None, coded_on=None, **cells):
        """The first code is the principal diagnosis."""
        visit = len(self.extract.tables["visit_occurrence"]) + 1
        self.add(
            "visit_occurrence",
            visit_occurrence_id=visit,
            visit_concept_id=concept,
            visit_start_date=day,
            visit_end_date=until or day,
            **cells,
        )
        for at, code in enumerate(codes):
            self.diagnosis(coded_on or day, code, visit=visit, status=0 if at else PRINCIPAL)
        return self

    def part(self, day, concept):
        """A visit detail of the latest visit."""
        return self.add(
            "visit_detail",
            visit_detail_id=len(self.extract.tables["visit_detail"]) + 1,
            visit_occurrence_id=len(self.extract.tables["visit_occurrence"]),
            visit_detail_concept_id=concept,
            visit_detail_start_date=day,
        )

    def diagnosis(self, day, code, concept=0, visit=None, status=0, **cells):
        return self.add(
            "condition_occurrence",
            condition_concept_id=concept,
            condition_start_date=day,
            condition_source_value=code,
            condition_status_concept_id=status,
            visit_occurrence_id=visit,
            **cells,
        )

    def observed(self, day, concept, code="", **cells):
        cells |= {"observation_concept_id": concept, "observation_source_value": code}
        return self.add("observation", observation_date=day, **cells)

    def drug(self, day, name, concept=0, **cells):
        cells |= {"drug_concept_id": concept, "drug_source_value": name}
        return self.add("drug_exposure", drug_exposure_start_date=day, **cells)

    def reading(self, day, loinc, value, **cells):
        cells |= {"measurement_concept_id": 0, "measurement_source_value": loinc}
        return self.add("measurement", measurement_date=day, value_as_number=value, **cells)


def built(source, **options):
    return build_from_extract(source, BuildOptions(**{"extract_end": END} | options))


def rows_of(cohort):
    """Features and outcome by patient ID and year. An outcome that is not known is None."""
    table = cohort.table
    years = [int(table.layout.periods[at].label) for at in table.period]
    outcome = [None if each < 0 else each for each in table.keys["outcome"].tolist()]
    rows = table.values.copy().assign(**{OUTCOME: pd.Series(outcome, dtype=object)})
    return rows.set_index(pd.MultiIndex.from_arrays([table.ids, years]))


def outcomes(cohort):
    return rows_of(cohort)[OUTCOME].to_dict()


def values(cohort, person_id, year, *names):
    row = rows_of(cohort).loc[person_id, year]
    return tuple(None if pd.isna(row[name]) else row[name] for name in names)
