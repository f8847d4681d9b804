"""The FHIR R4 resources that the portal writes."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import pandas as pd

from care.models import Entry, Worklist
from care.patients.reading import earlier_period
from cohorts.models import Patient
from exchange.ehr import wording
from exchange.ehr.markdown import escaped
from scoring.worklist.explanations import Explanation

Resource = dict[str, Any]
RELEASES, CAVEATS, FLAGS = (f"urn:asthma-portal:{name}" for name in ("release", "caveat", "flag"))
TEST_DATA = {"system": "http://terminology.hl7.org/CodeSystem/v3-ActReason", "code": "HTEST"}
ISSUE_TYPES = {
    400: "invalid",
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    413: "too-long",
    415: "not-supported",
    429: "throttled",
}


class Assessor:
    """Writes the RiskAssessments of one worklist's ranked patients."""

    def __init__(self, worklist: Worklist, mrn_system: str) -> None:
        self._worklist, self._mrn_system = worklist, mrn_system
        self._period = _period(worklist)

    def resource(self, entry: Entry, explanation: Explanation) -> Resource:
        """Its ID is the patient's opaque key, so each refresh or release replaces it."""
        worklist, release = self._worklist, self._worklist.release
        caveats = wording.caveats(entry, earlier_period(entry))
        interventions = explanation.interventions
        unreviewed = "; ".join(name for name in interventions if name in release.unreviewed)
        notes = [
            *(each.sentence for each in caveats),
            *map(wording.check_in_words, explanation.checks),
            *(
                f"Reason: {wording.reason_in_words(each)} "
                f"This patient: {wording.own_values(each.heaviest_first)}"
                for each in explanation.reasons
            ),
            wording.unexplained(explanation),
            unreviewed and f"These interventions are {wording.UNREVIEWED}: {unreviewed}",
            f"{wording.source(entry)} {wording.CAUTION}",
        ]
        return _filled(
            resourceType="RiskAssessment",
            id=str(entry.patient.key),
            meta=_filled(
                security=[TEST_DATA] if worklist.from_test_rows else None,
                tag=[{"system": CAVEATS, "code": c.code, "display": c.label} for c in caveats],
            ),
            status="preliminary" if worklist.from_test_rows else "final",
            method=_concept(RELEASES, str(release.number), f"{worklist.program}, {release}"),
            subject=self._subject(entry.patient),
            occurrenceDateTime=worklist.dated.isoformat(),
            prediction=[self._prediction(entry, explanation, caveats)],
            mitigation="\n".join(interventions),
            note=[{"text": escaped(note)} for note in notes if note],
        )

    def _subject(self, patient: Patient) -> Resource:
        identifier = _filled(system=self._mrn_system, value=patient.record_number)
        reference = patient.fhir_id and f"Patient/{patient.fhir_id}"
        return _filled(reference=reference, type="Patient", identifier=identifier)

    def _prediction(
        self, entry: Entry, explanation: Explanation, caveats: list[wording.Caveat]
    ) -> Resource:
        """The outcome's text has the caveats too, since some displays show nothing else."""
        outcome = self._worklist.program.outcome_words
        flag = "flagged" if explanation.flagged else "not-flagged"
        is_dated = all(each.code == wording.STALE for each in caveats)
        sentences = [each.sentence for each in explanation.reasons]
        return _filled(
            outcome={"text": " ".join([outcome, *(f"({each.label})" for each in caveats)])},
            probabilityDecimal=round(100 * explanation.risk, 4),
            qualitativeRisk=_concept(FLAGS, flag, wording.standing(entry, explanation)),
            whenPeriod=self._period if is_dated else None,
            rationale="\n".join([*sentences, wording.unexplained(explanation)]).strip(),
        )


def _period(worklist: Worklist) -> Resource | None:
    """The outcome window that the analysis was given, from the date of the data."""
    if not (months := worklist.release.analysis.settings.model.outcome_months):
        return None
    end: date = (pd.Timestamp(worklist.dated) + pd.DateOffset(months=months)).date()
    return {"start": worklist.dated.isoformat(), "end": end.isoformat()}


def search_set(resources: Iterable[Resource], base: str, own_address: str) -> Resource:
    entries = [
        {"fullUrl": f"{base}/{each['id']}", "resource": each, "search": {"mode": "match"}}
        for each in resources
    ]
    return _filled(
        resourceType="Bundle",
        type="searchset",
        total=len(entries),
        link=[{"relation": "self", "url": own_address}],
        entry=entries,
    )


def operation_outcome(status: int, message: str, severity: str = "error") -> Resource:
    code = ISSUE_TYPES.get(status, "exception")
    issue = {"severity": severity, "code": code, "diagnostics": message}
    return {"resourceType": "OperationOutcome", "issue": [issue]}


def capability_statement(base: str, today: date) -> Resource:
    chain = "By the Patient's FHIR ID, or by record number as patient.identifier."
    risk_assessment = {
        "type": "RiskAssessment",
        "interaction": [{"code": "read"}, {"code": "search-type"}],
        "searchParam": [
            {"name": name, "type": "reference", "documentation": chain}
            for name in ("patient", "subject")
        ],
    }
    security = {"description": "Send a token from the Integrations page as a bearer token."}
    return {
        "resourceType": "CapabilityStatement",
        "status": "active",
        "date": today.isoformat(),
        "kind": "instance",
        "implementation": {"description": "Asthma Portal", "url": base},
        "fhirVersion": "4.0.1",
        "format": ["json"],
        "rest": [{"mode": "server", "security": security, "resource": [risk_assessment]}],
    }


def _concept(system: str, code: str, text: str) -> Resource:
    return {"coding": [{"system": system, "code": code}], "text": text}


def _filled(**elements: Any) -> Resource:
    """FHIR allows no null, and no empty string, list or object."""
    return {name: value for name, value in elements.items() if value not in (None, "", [], {})}
