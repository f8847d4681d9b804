"""Small exports of claims, written a claim at a time."""

from cohorts.claims.tables import TABLES
from tests.cohorts.omop.extracts import Extract

ASTHMA, ATTACK, PNEUMONIA, SPRAIN = "J45909", "J45901", "J189", "S93409A"
ALBUTEROL = "00085113201"
NORTH, SOUTH = "9000000001", "9000000002"


class Export(Extract):
    def member(self, name, *spans, **cells):
        for start, end in spans or [("2019-01-01", "2022-12-31")]:
            dates = {"enrollment_start_date": start, "enrollment_end_date": end}
            self.add("eligibility", person_id=name, birth_date="1980-01-01", **dates | cells)
        return Member(self, name)

    def with_asthma(self, name, *spans, **cells):
        return self.member(name, *spans, **cells).clinician("2020-02-01", "11", ASTHMA)

    def frames(self):
        """With every column that is needed, if only blank."""
        frames = super().frames()
        for name, frame in frames.items():
            for field in TABLES.get(name, {}).values():
                if field.needed and frame.columns.intersection(field.columns.split()).empty:
                    frame[field.columns.split()[0]] = ""
        return frames


class Member:
    def __init__(self, export, name):
        self.export, self.name = export, name

    def line(self, day, *diagnoses, **cells):
        """A claim of one line, unless `claim_id` is another line's too."""
        claim = f"claim {len(self.export.tables['medical_claim'])}"
        codes = {f"diagnosis_code_{at}": code for at, code in enumerate(diagnoses, start=1)}
        usual = {"claim_id": claim, "claim_start_date": day, "paid_amount": 100}
        self.export.add("medical_claim", person_id=self.name, **usual | codes | cells)
        return self

    def clinician(self, day, place, *diagnoses, **cells):
        usual = {"claim_type": "professional", "place_of_service_code": place}
        return self.line(day, *diagnoses, **usual | cells)

    def facility(self, day, bill, *diagnoses, until=None, at=NORTH, to="01", **cells):
        usual = {
            "claim_type": "institutional",
            "bill_type_code": bill,
            "claim_end_date": until or day,
            "facility_npi": at,
            "discharge_disposition_code": to,
        }
        return self.line(day, *diagnoses, **usual | cells)

    def ed(self, day, *diagnoses, **cells):
        return self.facility(day, "131", *diagnoses, **{"revenue_center_code": "0450"} | cells)

    def stay(self, day, until, *diagnoses, **cells):
        return self.facility(day, "111", *diagnoses, until=until, **cells)

    def fill(self, day, ndc=ALBUTEROL, **cells):
        claim = f"fill {len(self.export.tables['pharmacy_claim'])}"
        usual = {"claim_id": claim, "quantity": 1, "paid_amount": 30}
        self.export.add(
            "pharmacy_claim",
            person_id=self.name,
            dispensing_date=day,
            ndc_code=ndc,
            **usual | cells,
        )
        return self
