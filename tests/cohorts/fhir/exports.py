"""Small FHIR exports, written a resource at a time."""

import gzip
import json
from datetime import date
from itertools import count

from cohorts.fhir.reader import read_fhir
from cohorts.records.database import scratch_database
from cohorts.records.options import BuildOptions
from cohorts.records.reading import ReadRequest
from cohorts.records.schema import filling_schema

ACT = "http://terminology.hl7.org/CodeSystem/v3-ActCode"
ICD10, SNOMED = "http://hl7.org/fhir/sid/icd-10-cm", "http://snomed.info/sct"
RXNORM, LOINC = "http://www.nlm.nih.gov/research/umls/rxnorm", "http://loinc.org"
ASTHMA, PNEUMONIA = "J45.901", "J18.9"
END = date(2021, 12, 31)
_ids = count(1)


def concept(code, system=ICD10, **more):
    return {"coding": [{"system": system, "code": code, **more}]}


def to(resource):
    return {"reference": f"{resource['resourceType']}/{resource['id']}"}


def resource(kind, **elements):
    return {"resourceType": kind, "id": f"r{next(_ids)}"} | elements


def patient(number, **elements):
    identifier = [{"type": concept("MR", "v2-0203"), "system": "urn:mrn", "value": number}]
    return resource("Patient", **{"id": f"f-{number}", "identifier": identifier} | elements)


def bundle(*resources, **elements):
    return resource("Bundle", entry=[{"resource": each} for each in resources], **elements)


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in lines)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def read(source, *queries, **options):
    """The reader's result, then the rows of each query on the schema's tables."""
    with scratch_database() as (db, scratch):
        request = ReadRequest(
            db=db,
            scratch=scratch,
            options=BuildOptions(**options),
            progress=lambda *_: None,
            concepts=frozenset(),
            reserved=frozenset(),
        )
        with filling_schema(db):
            result = read_fhir(source, request)
        db.execute("USE source")
        return result, *(db.sql(each).fetchall() for each in queries)


class Chart:
    """One patient's resources, which go into `export`. Each method gives the one that it adds."""

    def __init__(self, export, number, *, asthma="2020-02-01", **elements):
        self.export, self.patient = export, patient(number, **elements)
        export.append(self.patient)
        if asthma:
            self.visit(asthma, "AMB", ASTHMA)

    def add(self, kind, **elements):
        self.export.append(resource(kind, **{"subject": to(self.patient)} | elements))
        return self.export[-1]

    def visit(self, start, setting, *codes, end=None, **elements):
        """The first code is billed first."""
        kind = {"system": ACT, "code": setting} if isinstance(setting, str) else setting
        period = {"start": start} | ({"end": end} if end else {})
        visit = self.add("Encounter", **{"class": kind, "period": period} | elements)
        for rank, code in enumerate(codes, start=1):
            self.listed(visit, code, rank, "billing")
        return visit

    def condition(self, code, **elements):
        return self.add(
            "Condition", code=concept(code) if isinstance(code, str) else code, **elements
        )

    def problem(self, code, **elements):
        return self.condition(code, category=[concept("problem-list-item", "hl7")], **elements)

    def listed(self, visit, code, rank, use, **elements):
        found = self.condition(code, encounter=to(visit), **elements)
        entry = {"condition": to(found), "rank": rank, "use": concept(use, "diagnosis-role")}
        visit.setdefault("diagnosis", []).append(entry)
        return found

    def order(self, drug="Prednisone 20 mg tablet", **elements):
        given = {"medicationCodeableConcept": {"text": drug}} if drug else {}
        return self.add("MedicationRequest", **{"authoredOn": "2020-06-01"} | given | elements)

    def seen(self, loinc, **elements):
        given = {"code": concept(loinc, LOINC), "effectiveDateTime": "2020-06-01"}
        return self.add("Observation", **given | elements)
