-- The population's CDM tables as lines of FHIR. No invented text needs escaping in JSON.

CREATE MACRO head(kind, id, profile) AS
    '{"resourceType":"' || kind || '","id":"' || id || '","meta":{"versionId":"1",'
    || '"lastUpdated":"2020-01-01T00:00:00Z","profile":['
    || '"http://hl7.org/fhir/us/core/StructureDefinition/us-core-' || profile || '"]}';
CREATE MACRO coding(system, code, display) AS
    concat('{"system":"', system, '","code":"', code, '"', ',"display":"' || display || '"', '}');
CREATE MACRO concept_of(system, code, display) AS
    '{"coding":[' || coding(system, code, display) || ']}';
CREATE MACRO hl7(system, code, display) AS
    concept_of('http://terminology.hl7.org/CodeSystem/' || system, code, display);
CREATE MACRO reference(kind, id) AS '{"reference":"' || kind || '/' || id || '"}';
CREATE MACRO shown(kind, id, display) AS
    '{"reference":"' || kind || '/' || id || '","display":"' || display || '"}';
CREATE MACRO subject(person) AS
    ',"subject":' || shown('Patient', 'p' || person, 'Test Patient ' || (person - 100000));
CREATE MACRO identifier(kind, id) AS
    ',"identifier":[{"use":"usual","system":"https://fhir.example/' || kind || '","value":"'
    || md5(id::TEXT) || '"}]';
CREATE MACRO noon(day) AS '"' || day::DATE || 'T12:00:00-05:00"';
CREATE MACRO us_core(name, code) AS
    '{"url":"http://hl7.org/fhir/us/core/StructureDefinition/us-core-' || name || '","extension":['
    || coalesce('{"url":"ombCategory","valueCoding":{"system":"urn:oid:2.16.840.1.113883.6.238",'
        || '"code":"' || code || '"}},', '')
    || '{"url":"text","valueString":"' || coalesce(code, 'Unknown') || '"}]}';

CREATE VIEW fhir_Patient AS
SELECT concat(
    head('Patient', 'p' || person_id, 'patient'),
    ',"extension":[', us_core('race', MAP {
        8527: '2106-3', 8516: '2054-5', 8515: '2028-9', 8657: '1002-5', 8557: '2076-8'
    }[race_concept_id]),
    ',', us_core('ethnicity', if(ethnicity_concept_id = 38003563, '2135-2', '2186-5')),
    '],"identifier":[{"type":', hl7('v2-0203', 'MR', 'Medical record number'),
    ',"system":"https://fhir.example/mrn","value":"', person_id, '"}]',
    ',"active":true,"name":[{"use":"official","text":"', name, '"}]',
    ',"telecom":[{"system":"phone","value":"', phone, '","use":"home"}]',
    ',"gender":"', if(gender_concept_id = 8532, 'female', 'male'),
    '","birthDate":"', make_date(year_of_birth, month_of_birth, day_of_birth), '"',
    ',"deceasedDateTime":' || noon(death_date),
    ',"address":[{"use":"home","postalCode":"', zip, '"}]}'
)
FROM person
JOIN patient_details USING (person_id) JOIN location USING (location_id)
LEFT JOIN death USING (person_id);

CREATE TABLE conditions AS
SELECT *, hash(visit_occurrence_id, condition_concept_id, condition_start_date) AS id
FROM (SELECT DISTINCT * FROM condition_occurrence);

CREATE VIEW fhir_Encounter AS
SELECT concat(
    head('Encounter', 'e' || visit_occurrence_id, 'encounter'),
    identifier('visit', visit_occurrence_id),
    ',"status":"finished","class":', coding(
        'http://terminology.hl7.org/CodeSystem/v3-ActCode',
        coalesce(MAP {9203: 'EMER', 9201: 'IMP', 5083: 'VR'}[visit_concept_id], 'AMB'), NULL
    ),
    ',"type":[{"text":"', concept_name, '"}]', subject(person_id),
    ',"participant":[{"type":[', hl7('v3-ParticipationType', 'ATND', 'attender'), '],"individual":',
    shown('Practitioner', provider_id, 'Demo Provider ' || provider_id), '}]',
    ',"period":{"start":', noon(visit_start_date), ',"end":' || noon(visit_end_date), '}',
    ',"diagnosis":[{"condition":' || reference('Condition', principal)
        || ',"use":' || hl7('diagnosis-role', 'billing', 'Billing') || ',"rank":1}]',
    ',"serviceProvider":', shown('Organization', care_site_id, care_site_name), '}'
)
FROM visit_occurrence
JOIN concept ON concept_id = visit_concept_id
LEFT JOIN care_site USING (care_site_id)
LEFT JOIN (
    SELECT visit_occurrence_id, min(id) AS principal FROM conditions
    WHERE condition_status_concept_id = 32902 GROUP BY ALL
) USING (visit_occurrence_id);

CREATE VIEW fhir_Condition AS
SELECT concat(
    head('Condition', id, 'condition-encounter-diagnosis'),
    identifier('diagnosis', id), ',"clinicalStatus":', hl7('condition-clinical', 'active', 'Active'),
    ',"verificationStatus":', hl7('condition-ver-status', 'confirmed', 'Confirmed'),
    ',"category":[', hl7('condition-category', 'encounter-diagnosis', 'Encounter Diagnosis'), ']',
    ',"code":', concept_of('http://hl7.org/fhir/sid/icd-10-cm', code, name), subject(person_id),
    ',"encounter":' || reference('Encounter', 'e' || visit_occurrence_id),
    ',"onsetDateTime":', noon(condition_start_date), ',"recordedDate":', noon(condition_start_date), '}'
)
FROM conditions JOIN codes ON concept = condition_concept_id;

CREATE VIEW fhir_MedicationRequest AS
SELECT concat(
    head('MedicationRequest', id, 'medicationrequest'), identifier('order', id),
    ',"status":"completed","intent":"order","category":[',
    hl7('medicationrequest-category', 'community', 'Community'), ']',
    ',"medicationCodeableConcept":{"coding":[', coding('https://fhir.example/drugs', concept, name),
    if(code IS NULL, '', ',' || coding('http://hl7.org/fhir/sid/ndc', code, NULL)),
    '],"text":"', name, '"}', subject(person_id),
    ',"authoredOn":', noon(drug_exposure_start_date),
    ',"requester":', shown('Practitioner', provider_id, 'Demo Provider ' || provider_id),
    ',"dosageInstruction":[{"sequence":1,"text":"Take as directed","timing":{"repeat":',
    '{"frequency":1,"period":1,"periodUnit":"d"}},"asNeededBoolean":false}]',
    ',"dispenseRequest":{"numberOfRepeatsAllowed":', refills, ',"quantity":{"value":', quantity,
    '},"expectedSupplyDuration":{"value":', days_supply,
    ',"unit":"days","system":"http://unitsofmeasure.org","code":"d"}}}'
)
FROM (SELECT *, row_number() OVER () AS id FROM drug_exposure) JOIN codes ON concept = drug_concept_id;

CREATE VIEW fhir_Observation AS
SELECT concat(
    head('Observation', row_number() OVER (), 'observation-clinical-result'),
    ',"status":"final","category":[', hl7('observation-category', 'exam', 'Exam'), ']',
    ',"code":', concept_of('http://loinc.org', code, name), subject(person_id),
    ',"effectiveDateTime":', noon(measurement_date),
    ',"valueQuantity":{"value":', value_as_number, ',"system":"http://unitsofmeasure.org","code":"',
    coalesce(MAP {
        'bmi': 'kg/m2', 'breaths': '/min', 'pulse': '/min', 'systolic': 'mm[Hg]',
        'eosinophils': '/uL', 'ige': '[IU]/mL', 'control_test': '{score}'
    }[key], '%'), '"}}'
)
FROM measurement JOIN codes ON concept = measurement_concept_id;

CREATE VIEW fhir_Procedure AS
SELECT concat(
    head('Procedure', row_number() OVER (), 'procedure'),
    ',"status":"completed","code":', concept_of('http://www.ama-assn.org/go/cpt', code, name),
    subject(person_id), ',"performedDateTime":', noon(procedure_date), '}'
)
FROM procedure_occurrence JOIN codes ON concept = procedure_concept_id;

CREATE VIEW fhir_Coverage AS
SELECT concat(
    head('Coverage', row_number() OVER (), 'coverage'),
    ',"status":"active","beneficiary":', reference('Patient', 'p' || person_id),
    ',"period":{"start":"', payer_plan_period_start_date::DATE, '"',
    ',"end":"' || payer_plan_period_end_date::DATE || '"',
    '},"payor":[{"display":"', payer_source_value, '"}]}'
)
FROM payer_plan_period;

CREATE VIEW fhir_Practitioner AS
SELECT head('Practitioner', provider_id, 'practitioner') || ',"name":[{"text":"' || provider_name || '"}]}'
FROM provider;

CREATE VIEW fhir_Organization AS
SELECT head('Organization', care_site_id, 'organization') || ',"active":true,"name":"' || care_site_name || '"}'
FROM care_site;

CREATE VIEW areas AS
SELECT zip, area.* EXCLUDE (location_id) FROM area_measures AS area JOIN location USING (location_id);
