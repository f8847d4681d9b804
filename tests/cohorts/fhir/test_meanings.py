"""Patients worked out by hand, one for each way in which R4 says a thing. One build serves all."""

import pandas as pd
import pytest

from cohorts.records.options import BuildOptions
from cohorts.sources import build_from_extract
from tests.cohorts.fhir.exports import (
    ACT,
    ASTHMA,
    END,
    LOINC,
    PNEUMONIA,
    RXNORM,
    SNOMED,
    Chart,
    concept,
    resource,
    to,
    write,
)
from tests.cohorts.omop.extracts import OUTCOME, rows_of

EPIC_CLASS = "urn:oid:1.2.840.114350.1.72.1.7.7.10.696784.13260"
EPIC_SETTING = "urn:oid:1.2.840.114350.1.13.999.2.7.10.698084.10110"
DAY, NEXT_YEAR = "2020-06-01", "2021-06-01"
EXPORT, EXPECTED, YEARS = [], {}, {}


def case(name, *, years=None, chart=None, **in_2020):
    """A patient, with their features in 2020 or the years in which they have rows."""
    if years is None:
        EXPECTED[name] = {
            OUTCOME if key == "outcome" else key: each for key, each in in_2020.items()
        }
    else:
        YEARS[name] = years
    return Chart(
        EXPORT, name, **{"asthma": None if years is not None else "2020-02-01"} | (chart or {})
    )


def visits(name, ed=0, stays=0, clinic=0, **more):
    return case(name, ed_visits=ed, inpatient_stays=stays, outpatient_visits=1 + clinic, **more)


def epic(code):
    return {"system": EPIC_CLASS, "code": code, "display": {"3": "Admission"}.get(code, "Other")}


def epic_setting(code):
    return [{"text": "Emergency admission"}, concept(code, EPIC_SETTING)]


def quantity(value, code):
    return {"value": value, "unit": "as shown", "code": code}


def race(*codes):
    parts = [{"url": "ombCategory", "valueCoding": {"code": code}} for code in codes]
    return {"extension": [{"url": "http://hl7.org/us-core-race", "extension": parts}]}


def classes():
    visits("EMER", ed=1).visit(DAY, "EMER")
    for code in ("IMP", "ACUTE", "NONAC", "imp"):
        visits(code, stays=1).visit(DAY, code)
    visits("OBSENC", clinic=1).visit(DAY, "OBSENC")
    visits("class over words", clinic=1).visit(DAY, "AMB", type=[{"text": "Emergency follow-up"}])
    case("urgent", urgent_care_visits=1).visit(DAY, "AMB", type=[{"text": "Urgent care clinic"}])
    oracle = {"system": "https://fhir.cerner.com/codeSet/69", "code": "391", "display": "Inpatient"}
    visits("Oracle's own class", stays=1).visit(DAY, oracle)
    visits("version 2 class", ed=1).visit(DAY, {"system": "http://hl7.org/v2-0004", "code": "E"})
    visits("Epic ED", ed=1).visit(DAY, epic("3"), type=epic_setting("103"))
    visits("Epic stay", stays=1).visit(DAY, epic("3"), type=epic_setting("101"))
    visits("Epic outpatient", clinic=1).visit(DAY, epic("3"), type=epic_setting("102"))
    visits("Epic admission alone").visit(DAY, epic("3"))
    chart = visits("Epic clinics", clinic=3)
    chart.visit(DAY, epic("4")), chart.visit("2020-07-01", epic("5"))
    chart.visit("2020-08-01", epic("13"), type=[{"text": "Office Visit"}])
    chart = visits("Epic paperwork")
    chart.visit(DAY, epic("10"), type=epic_setting("101")), chart.visit("2020-07-01", epic("13"))
    earlier = [{"class": {"system": ACT, "code": "EMER"}, "period": {"start": DAY}}]
    visits("ED in class history", ed=1, stays=1).visit(DAY, "IMP", classHistory=earlier)


def nesting():
    chart = visits("parts of a stay", ed=1, stays=1)
    stay = chart.visit(DAY, "IMP", end="2020-06-20")
    chart.visit("2020-05-31", "EMER", end=DAY, partOf=to(stay))
    unit = chart.visit("2020-06-10", "ACUTE", partOf=to(stay))
    chart.visit("2020-06-11", "AMB", partOf=to(unit))
    chart = visits("admission classed as ED", ed=1, stays=1)
    stay = chart.visit(DAY, "EMER", end="2020-06-20")
    chart.visit("2020-05-31", "EMER", end=DAY, partOf=to(stay))
    for day in ("2020-06-08", "2020-06-14"):
        chart.visit(day, "ACUTE", end=day, partOf=to(stay))
    chart = visits("ED within observation", ed=1)
    chart.visit(DAY, "EMER", end=DAY, partOf=to(chart.visit(DAY, "OBSENC", end="2020-06-02")))
    chart = visits("a series of visits", clinic=2)
    chart.visit("2020-07-01", "AMB", partOf=to(chart.visit(DAY, "AMB")))
    chart = visits("parts of each other", ed=2)
    first = chart.visit(DAY, "EMER")
    first["partOf"] = to(chart.visit("2020-07-01", "EMER", partOf=to(first)))
    chart = case("a part's own first diagnosis", outcome=0)
    chart.visit(NEXT_YEAR, "AMB", ASTHMA, partOf=to(chart.visit(NEXT_YEAR, "IMP", PNEUMONIA)))
    chart = case("the ED's own first diagnosis", outcome=1)
    chart.visit(NEXT_YEAR, "EMER", ASTHMA, partOf=to(chart.visit(NEXT_YEAR, "IMP", PNEUMONIA)))


def principal():
    for name, outcome, listed, reasons in [
        ("billed first", 1, [(ASTHMA, 1, "billing"), (PNEUMONIA, 1, "AD")], []),
        ("discharge over admission", 0, [(ASTHMA, 1, "AD"), (PNEUMONIA, 1, "DD")], []),
        ("billing over discharge", 0, [(ASTHMA, 1, "DD"), (PNEUMONIA, 1, "billing")], []),
        ("no use over complaint", 0, [(ASTHMA, 1, "CC"), (PNEUMONIA, 1, "")], []),
        ("rank with a point", 1, [(ASTHMA, 1.0, "billing")], []),
        ("billed second", 0, [(PNEUMONIA, 1, "billing"), (ASTHMA, 2, "billing")], []),
        ("any rank 1", 1, [(ASTHMA, 1, "AD")], [PNEUMONIA]),
        ("rank over reason", 0, [(PNEUMONIA, 1, "CC")], [ASTHMA]),
        ("first comorbidity", 0, [(ASTHMA, 1, "CM")], [PNEUMONIA]),
        ("called principal", 1, [(ASTHMA, 2, "8319008")], []),
        ("first reason", 1, [], [ASTHMA, PNEUMONIA]),
        ("second reason", 0, [], [PNEUMONIA, ASTHMA]),
    ]:
        chart = case(name, outcome=outcome)
        said = [{"text": "Short of breath"}, *map(concept, reasons)]
        visit = chart.visit(NEXT_YEAR, "EMER", reasonCode=said)
        for each in listed:
            chart.listed(visit, *each)
    chart = case("refuted first", outcome=0)
    visit = chart.visit(NEXT_YEAR, "EMER", reasonCode=[concept(PNEUMONIA)])
    chart.listed(visit, ASTHMA, 1, "billing", verificationStatus=concept("refuted", "hl7"))
    chart = case("reason by reference", outcome=1)
    chart.visit(NEXT_YEAR, "EMER", reasonReference=[to(chart.problem(ASTHMA))])
    within = resource("Condition", id="1", code=concept(ASTHMA))
    listed = [{"condition": {"reference": "#1"}, "rank": 1}]
    case("contained first", outcome=1).visit(NEXT_YEAR, "IMP", contained=[within], diagnosis=listed)
    chart = case("category is not rank", outcome=0)
    visit = chart.visit(NEXT_YEAR, "EMER", PNEUMONIA)
    chart.condition(ASTHMA, encounter=to(visit), category=[concept("encounter-diagnosis", "hl7")])
    case("complaint", years=[]).visit(DAY, "AMB", reasonCode=[{"text": "Asthma?"}])


def conditions():
    case("problem", years=[2020]).problem(ASTHMA, onsetDateTime="2012", recordedDate=DAY)
    case("onset alone", years=[]).problem(ASTHMA, onsetDateTime=DAY)
    case("care plan", years=[]).condition(
        ASTHMA, category=[{"text": "care-plan-problem"}], onsetDateTime=DAY
    )
    case("nurse's heading", years=[]).condition(
        {"text": "Asthma"}, category=[{"text": "care-plan-problem"}], recordedDate=DAY
    )
    case("nulls", years=[2020]).condition(
        concept(ASTHMA, display=None), recordedDate=DAY, encounter=None, category=[None]
    )
    case("no category", years=[2020]).condition(ASTHMA, onsetPeriod={"start": DAY})
    chart = case("problem listed later", years=[2019, 2021])
    listed = [{"condition": to(chart.problem(ASTHMA, recordedDate="2019-06-01"))}]
    chart.visit(NEXT_YEAR, "AMB", diagnosis=listed)
    chart = case("coded late", years=[2019])
    chart.listed(chart.visit("2019-12-28", "AMB"), ASTHMA, 1, "DD", recordedDate="2020-01-10")
    chart = case("coded after New Year in a stay", inpatient_stays=1, asthma_inpatient_stays=0)
    stay = chart.visit("2020-12-30", "IMP", end="2021-01-03")
    chart.listed(stay, ASTHMA, 1, "DD", recordedDate="2021-01-05")
    own = {"system": "urn:oid:1.2.3", "code": "77"}
    for name, code, system, years in [
        ("ICD by OID", "J45.20", "urn:oid:2.16.840.1.113883.6.90", [2020]),
        ("SNOMED by OID", "195967001", "urn:oid:2.16.840.1.113883.6.96", [2020]),
        ("ICD at a site's address", "49390", "http://site.example/diagnosis-icd9", [2020]),
        ("ICD with no system", "J45.20", "", [2020]),
        ("a site's own number", "49390", "http://site.example/diagnoses", []),
    ]:
        coded = {"coding": [own, {"system": system, "code": code}]}
        case(name, years=years).condition(coded, recordedDate=DAY)


def statuses():
    for status in ("refuted", "entered-in-error"):
        verified = concept(status, "hl7")
        case(status, years=[]).condition(ASTHMA, recordedDate=DAY, verificationStatus=verified)
    chart = case("visits that never were", years=[])
    for status in ("planned", "cancelled", "entered-in-error"):
        chart.listed(chart.visit(DAY, "EMER", status=status), ASTHMA, 1, "DD", recordedDate=DAY)
    chart = visits("visits left open", ed=2)
    (
        chart.visit(DAY, "EMER", status="in-progress"),
        chart.visit("2020-07-01", "EMER", status="unknown"),
    )
    chart = case("orders", systemic_steroid_orders=1)
    for status in ("Cancelled", "draft", "entered-in-error", "stopped"):
        chart.order(status=status)
    chart.order(doNotPerform=True), chart.order(intent="proposal")
    chart = case("readings withdrawn", lowest_oxygen_saturation=95)
    for status, value in (("cancelled", 80), ("entered-in-error", 81), ("final", 95)):
        chart.seen("2708-6", status=status, valueQuantity=quantity(value, "%"))
    chart = case("procedures", chest_x_rays=1)
    for status in ("not-done", "completed"):
        x_ray = concept("71046", "http://www.ama-assn.org/go/cpt")
        chart.add("Procedure", status=status, code=x_ray, performedPeriod={"start": DAY})


def drugs():
    prednisone = concept("312615", RXNORM)
    case("RxNorm", systemic_steroid_orders=1).order(None, medicationCodeableConcept=prednisone)
    for name, elements in {
        "contained": {"code": {"text": "predniSONE 20 mg oral tablet"}},
        "by ingredient": {"ingredient": [{"itemCodeableConcept": {"text": "prednisone"}}]},
        "name in identifier": {"identifier": [{"system": "urn:name", "value": "PredniSONE"}]},
    }.items():
        within = [resource("Medication", id="1", **elements)]
        chart = case(name, systemic_steroid_orders=1)
        chart.order(None, contained=within, medicationReference={"reference": "#1"})
    many = {"coding": [{"system": RXNORM, "code": code} for code in ("8640", "312615", "1161705")]}
    EXPORT.append(listed := resource("Medication", code=many))
    EXPORT.append(wordless := resource("Medication", code=concept("9", "urn:formulary")))
    shown = {"display": "Prednisone 20 mg tablet"}
    for name, reference in {
        "separate Medication": to(listed),
        "Medication with no words": to(wordless) | shown,
        "Medication absent": {"reference": "Medication/absent"} | shown,
    }.items():
        case(name, systemic_steroid_orders=1).order(None, medicationReference=reference)
    chart = case("route", ics_orders=1, nasal_steroid_orders=1)
    for route in ("Inhalation", "Nasal"):
        chart.order("Fluticasone", dosageInstruction=[{"route": {"text": route}}])
    asked = {"quantity": {"value": 10}, "expectedSupplyDuration": quantity(2, "wk")}
    chart = case("amounts", systemic_steroid_units=10, systemic_steroid_days=14)
    chart.order(dispenseRequest=asked)
    chart = case("an order, its doses and two fills", systemic_steroid_orders=2)
    order, drug = to(chart.order()), {"medicationCodeableConcept": prednisone}
    for day in (DAY, "2020-07-01"):
        chart.add("MedicationDispense", authorizingPrescription=[order], whenHandedOver=day, **drug)
        chart.add("MedicationAdministration", request=order, effectiveDateTime=day, **drug)
    chart = case(
        "dose dated by its visit", systemic_steroid_orders=1, days_since_systemic_steroid=30
    )
    chart.add("MedicationAdministration", context=to(chart.visit("2020-12-01", "AMB")), **drug)
    chart = case("flu shot", flu_vaccine=1)
    shot = concept("140", "http://hl7.org/fhir/sid/cvx")
    chart.add("Immunization", patient=to(chart.patient), vaccineCode=shot, occurrenceDateTime=DAY)


def references():
    for name, reference in {
        "urn": {"reference": "urn:uuid:f-urn"},
        "absolute": {"reference": "https://ehr.example/R4/Patient/f-absolute"},
        "versioned": {"reference": "Patient/f-versioned/_history/2"},
        "conditional": {"reference": "Patient?identifier=urn:mrn|conditional"},
        "escaped": {"reference": "Patient?identifier=urn%3Amrn%7Cescaped"},
        "valued": {"reference": "Patient?identifier=valued"},
        "logical": {"identifier": {"system": "urn:mrn", "value": "logical"}},
    }.items():
        visits(name, ed=1).visit(DAY, "EMER", subject=reference)
    chart = case("conditional visit", years=[2020])
    chart.visit(DAY, "AMB", identifier=[{"system": "urn:csn", "value": "7"}])
    chart.condition(ASTHMA, encounter={"reference": "Encounter?identifier=urn:csn|7"})
    EXPORT.append(doctor := resource("Practitioner", identifier=[{"system": "npi", "value": "1"}]))
    chart = case("one prescriber by two names", prescribers=2)
    for each in (to(doctor), {"reference": "Practitioner?identifier=npi|1"}, {"display": "Dr B"}):
        chart.order(requester=each)


def dates():
    case("UTC", years=[2019]).visit("2020-01-01T03:00:00Z", "AMB", ASTHMA)
    case("leap second", years=[2016]).visit("2016-12-31T23:59:60.5-07:00", "AMB", ASTHMA)
    case("a year", years=[2018]).visit("2018", "AMB", ASTHMA)
    case("a month", days_since_systemic_steroid=31).order(authoredOn="2020-11")
    case("born in a year", age=40, chart={"birthDate": "1980"})
    case(
        "born on a day", age=39, sex="female", chart={"birthDate": "1981-01-01", "gender": "female"}
    )


def people():
    old = Chart(EXPORT, "old", asthma=None, active=False)
    new = visits("survivor", ed=2)
    older = Chart(EXPORT, "older", asthma=None)
    old.patient["link"] = [
        {"type": "replaced-by", "other": to(new.patient)},
        {"type": "replaces", "other": to(older.patient)},
    ]
    old.visit(DAY, "EMER", ASTHMA), older.visit("2020-07-01", "EMER", ASTHMA)
    YEARS.update(old=[], older=[])
    link = [{"type": "replaces", "other": {"reference": "Patient/gone"}}]
    chart = visits("survivor alone", ed=1, chart={"link": link})
    chart.visit(DAY, "EMER", subject=link[0]["other"])
    freed = {"active": True, "meta": {"lastUpdated": "2021-02-01T00:00:00Z"}, "asthma": DAY}
    link = [{"type": "replaces", "other": to(case("unmerged", years=[2020], chart=freed).patient)}]
    visits("stale survivor", chart={"link": link, "meta": {"lastUpdated": "2021-01-01T00:00:00Z"}})
    for name, death in {
        "died on a day": {"deceasedDateTime": "2020-09-01T10:00:00-06:00"},
        "died on no day": {"deceasedBoolean": True},
        "died in hospital": {},
    }.items():
        chart = case(name, years=[2019], chart=death | {"asthma": "2019-06-01"})
        left = {"dischargeDisposition": concept("home" if death else "exp", "hl7")}
        chart.visit(DAY, "IMP", ASTHMA, hospitalization=left)
    case("one race", race="Asian", chart=race("2028-9"))
    case("two races", race="unknown or not reported", chart=race("2028-9", "2106-3"))


def readings():
    for code in ("2708-6", "59408-5"):
        case(code, lowest_oxygen_saturation=91).seen(code, valueQuantity=quantity(91, "%"))
    for value, unit, cells in ((300, "/uL", 300), (0.5, "10*3/uL", 500), (40, "%", None)):
        case(f"{value} eosinophils", highest_eosinophils=cells).seen(
            "711-2", valueQuantity=quantity(value, unit)
        )
    case("no value", highest_heart_rate=None).seen("8867-4", dataAbsentReason={"text": "Error"})
    part = {"code": concept("8480-6", LOINC), "valueQuantity": quantity(130, "mm[Hg]")}
    case("panel", systolic_pressure=130).seen("85354-9", component=[part])
    case("integer", asthma_control_test=15).seen("82668-5", valueInteger=15)
    case("number as text", asthma_control_test=16).seen("82668-5", valueString="16")
    answer = concept("8517006", SNOMED, display="Ex-smoker")
    case("coded answer", smoking_status="former smoker").seen(
        "72166-2", valueCodeableConcept=answer
    )
    case("worded answer", smoking_status="former smoker").seen(
        "72166-2", valueString="Former smoker"
    )
    homeless = {"text": "Homeless"}
    case("yes", housing_problem=1).seen("", code=homeless, valueBoolean=True)
    chart = case("no", housing_problem=0)
    for answer in ({"valueBoolean": False}, {"valueInteger": 0}, {"valueString": "Not since 2012"}):
        chart.seen("", code=homeless, **answer)


def payers():
    EXPORT.append(medicaid := resource("Organization", name="State Medicaid"))
    within = [resource("Organization", id="1", name="Aetna")]
    plan = [{"type": concept("plan", "hl7"), "name": "Medicare Advantage"}]
    for name, insurance, elements in [
        ("payer by reference", "public", {"payor": [to(medicaid)]}),
        ("payer within", "private", {"payor": [{"reference": "#1"}], "contained": within}),
        ("public plan", "public", {"payor": [{"display": "Aetna"}], "class": plan}),
        ("own payer", "self-paid or charity", {"payor": [{"reference": "Patient/f-own payer"}]}),
        ("never in force", None, {"payor": [to(medicaid)], "status": "cancelled"}),
    ]:
        chart = case(name, insurance=insurance)
        chart.add("Coverage", beneficiary=to(chart.patient), period={"start": "2020"}, **elements)


for group in (classes, nesting, principal, conditions, statuses, drugs, references, dates):
    group()
people(), readings(), payers()
# Care in each week, lest so small an export seem to have feeds that pause.
for number in range(3):
    steady = Chart(EXPORT, f"steady {number}")
    for day in pd.date_range("2016-01-01", END, freq="14D").strftime("%Y-%m-%d"):
        steady.visit(day, "AMB", "Z00.00"), steady.order(authoredOn=day)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("fhir") / "anything.ndjson", *EXPORT).parent
    options = BuildOptions(extract_end=END, time_zone="America/Denver", accept_unclear=True)
    return build_from_extract(folder, options)


@pytest.fixture(scope="module")
def rows(cohort):
    return rows_of(cohort).astype(object).where(lambda rows: rows.notna(), None)


@pytest.mark.parametrize("name", EXPECTED)
def test_features_and_outcome(rows, name):
    assert rows.loc[name, 2020][list(EXPECTED[name])].to_dict() == EXPECTED[name]


@pytest.mark.parametrize("name", YEARS)
def test_years_with_asthma(rows, name):
    assert [year for number, year in rows.index if number == name] == YEARS[name]


def test_the_report_says_what_stood_in_and_what_was_left_out(cohort):
    assert "another diagnosis of rank 1, in 2; the admitting" in cohort.report.principal_rule
    assert "only an admitting one, in 5; " in cohort.report.principal_rule
    said = " ".join(cohort.report.notices)
    assert "who now has their records: 3. Work in the portal" in said
    assert "no recordedDate and no encounter: 3." in said
    assert "taken at its end: 2." in said
    assert cohort.report.options.mrn_system == "urn:mrn"
