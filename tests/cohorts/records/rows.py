"""A reader with no files: rows go straight into the schema."""

from collections import defaultdict
from datetime import date

import pyarrow as pa

from asthma_portal.progress import silent
from cohorts.records.asthma import ASTHMA
from cohorts.records.building.cohort import finished
from cohorts.records.building.survey import surveyed
from cohorts.records.options import BuildOptions
from cohorts.records.reading import ReadResult

KEYS = {"person", "visit", "code", "unit", "provider", "site"}


class Rows:
    """Keys are given as text. `result` has what the reader says beside its tables."""

    def __init__(self, **result):
        self.tables, self.result = defaultdict(list), result

    def add(self, table, **cells):
        if cells not in self.tables[table]:
            self.tables[table].append(cells)

    def person(self, name, **cells):
        self.add("persons", person=name, id=name, birth_year=1980, **cells)

    def code(self, domain, text="", **coding):
        key = f"{domain} {text} {coding}"
        self.add("codes", code=key, domain=domain, text=text)
        if coding:
            self.add("codings", code=key, **{"role": "given"} | coding)
        return key

    def visit(self, person, day, setting, *diagnoses):
        """The first diagnosis is the principal one."""
        visit = {"person": person, "day": day, "visit": f"{person} {day}"}
        self.add("encounters", code=self.code("encounters", setting), **visit)
        for at, icd in enumerate(diagnoses):
            code = self.code("diagnoses", system="ICD10", value=icd)
            self.add("diagnoses", code=code, principal=at == 0, **visit)

    def read(self, request):
        for table, rows in self.tables.items():
            names = sorted({name for row in rows for name in row})
            cells = pa.table({name: [row.get(name) for row in rows] for name in names})
            columns = (f"hash({name}) AS {name}" if name in KEYS else name for name in names)
            request.db.from_arrow(cells).project(", ".join(columns)).create(table)
        counts = {table: len(rows) for table, rows in self.tables.items()}
        return ReadResult(tables=counts, **self.result)

    def build(self, condition=ASTHMA, **options):
        options = BuildOptions(**{"extract_end": date(2021, 12, 31)} | options)
        with surveyed(self.read, condition, options, silent) as (survey, batches):
            return finished(condition, survey(), batches, silent)
