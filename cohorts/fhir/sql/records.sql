-- The resources as the tables of records/sql/schema.sql.

-- `display` is what a reference calls a Medication, which may have no words of its own.
CREATE MACRO code_key(domain, concept, qualifier := NULL, display := NULL) AS
    hash(domain, concept::INTEGER, qualifier::INTEGER, display::INTEGER);

CREATE VIEW people AS
SELECT *, texts['id'] AS id FROM fhir_patients WHERE key NOT IN (SELECT old FROM merges);

CREATE TABLE persons AS
SELECT
    key AS person, id, texts['fhir_id'] AS fhir_id, texts['zip'] AS location, provider,
    try_cast(texts['born'][1:4] AS BIGINT) AS birth_year,
    try_cast(texts['born'][6:7] AS BIGINT) AS birth_month,
    try_cast(texts['born'][9:10] AS BIGINT) AS birth_day,
    texts['sex'] AS sex, texts['race'] AS race, texts['ethnicity'] AS ethnicity
FROM people;

CREATE VIEW merged_records AS
SELECT survivor AS person, texts['fhir_id'] AS fhir_id FROM merges JOIN fhir_patients ON key = old;

CREATE TABLE deaths AS
SELECT person, day
FROM (
    SELECT survivor_of(key) AS person, day FROM patient_items WHERE role = 'died'
    UNION SELECT person, item.day FROM encounter_items AS item JOIN placed USING (key)
    WHERE role = 'died'
)
QUALIFY day IS NOT NULL OR count(day) OVER (PARTITION BY person) = 0;

-- A resource's own name outranks what references call it.
CREATE TABLE providers AS
SELECT key AS provider, arg_max(name, (is_own, name)) AS name
FROM (
    SELECT key, texts['name'] AS name, true AS is_own FROM latest
    WHERE kind IN ('Practitioner', 'Organization')
    UNION ALL SELECT followed(key), name, false FROM (SELECT hash(party) AS key, name FROM displays)
)
WHERE name != '' GROUP BY key;
CREATE VIEW sites AS SELECT provider AS site, name FROM providers;

CREATE VIEW encounters AS
SELECT person, day, code_key('encounters', concept) AS code, key AS visit, ended, provider, site
FROM fhir_encounters ANTI JOIN parts USING (key);

CREATE TABLE fhir_parts AS
SELECT person, coalesce(day, root_day) AS day, concept, root AS visit, key AS part FROM parts
UNION ALL
SELECT person, item.day, concept, visit, NULL
FROM encounter_items AS item JOIN placed USING (key) WHERE role = 'class'
UNION ALL
SELECT DISTINCT person, root_day, getvariable('stay'), root, NULL FROM nested
WHERE shows_stay AND NOT root_stay;
CREATE VIEW encounter_parts AS
SELECT * EXCLUDE (concept), code_key('encounter_parts', concept) AS code FROM fhir_parts;

CREATE VIEW diagnoses AS
SELECT person, day, code_key('diagnoses', concept) AS code, visit, rule IS NOT NULL AS principal
FROM fhir_diagnoses;

-- A record with no date of its own has its encounter's.
CREATE VIEW dated AS
SELECT found.* REPLACE (coalesce(found.day, placed.day) AS day, placed.visit AS visit)
FROM resources AS found LEFT JOIN placed ON placed.key = found.visit;

CREATE TABLE named AS
SELECT key, concept, qualifier FROM latest WHERE kind IN ('Medication', 'Organization');

-- An order stands for the doses given under it and for its first fill. Later fills count as well.
CREATE TABLE fhir_drugs AS
WITH orders AS (
    SELECT key FROM dated WHERE kind = 'MedicationRequest' AND day IS NOT NULL
), under_orders AS (
    SELECT serial FROM dated WHERE request IS NOT NULL AND request IN (FROM orders)
    QUALIFY kind = 'MedicationAdministration'
        OR row_number() OVER (PARTITION BY request, kind ORDER BY day, key) = 1
)
SELECT person, day, value, supply, refills, provider,
    coalesce(named.concept, drug.concept) AS concept, drug.concept AS display,
    coalesce(drug.qualifier, named.qualifier) AS qualifier,
    drug.target IS NOT NULL AND named.key IS NULL AND drug.concept IS NULL AS is_dangling
FROM dated AS drug
ANTI JOIN under_orders USING (serial)
LEFT JOIN named ON named.key = drug.target
WHERE kind IN ('MedicationRequest', 'MedicationDispense', 'MedicationAdministration');

-- Vaccines alone would pass for a record of drugs, in which nobody took any other.
INSERT INTO fhir_drugs BY NAME
SELECT person, day, concept FROM dated WHERE kind = 'Immunization' AND EXISTS (FROM fhir_drugs);

CREATE VIEW medications AS
SELECT person, day, code_key('medications', concept, qualifier, display) AS code,
    value, supply, refills, provider
FROM fhir_drugs;

CREATE TABLE fhir_procedures AS
SELECT person, day, concept, visit FROM dated WHERE kind = 'Procedure';
CREATE VIEW procedures AS
SELECT person, day, code_key('procedures', concept) AS code, visit FROM fhir_procedures;

CREATE TABLE fhir_readings AS
SELECT person, day, visit, one.concept, one.qualifier, one.value, one.unit
FROM (SELECT person, day, visit, unnest(items) AS one FROM dated WHERE kind = 'Observation');
CREATE VIEW measurements AS
SELECT person, day, code_key('measurements', concept, qualifier) AS code, visit, value,
    CASE WHEN unit IS NOT NULL THEN code_key('units', unit) END AS unit
FROM fhir_readings WHERE value IS NOT NULL;
CREATE VIEW observations AS
SELECT person, day, code_key('observations', concept, qualifier) AS code, visit
FROM fhir_readings WHERE value IS NULL;

CREATE TABLE fhir_coverage AS
SELECT person, day, ended, coalesce(named.concept, plan.concept) AS concept, plan.qualifier
FROM of_type('Coverage') AS plan LEFT JOIN named ON named.key = plan.target;
CREATE VIEW coverage AS
SELECT person, day, code_key('coverage', concept, qualifier) AS code, ended FROM fhir_coverage;

CREATE TABLE used AS
SELECT code_key(domain, concept, qualifier, display) AS code, *
FROM (
    SELECT 'encounters' AS domain, concept, NULL::INTEGER AS qualifier FROM fhir_encounters
    UNION SELECT 'encounter_parts', concept, NULL FROM fhir_parts
    UNION SELECT 'diagnoses', concept, NULL FROM fhir_diagnoses
    UNION SELECT 'procedures', concept, NULL FROM fhir_procedures
    UNION SELECT if(value IS NULL, 'observations', 'measurements'), concept, qualifier FROM fhir_readings
    UNION SELECT 'units', unit, NULL FROM fhir_readings WHERE unit IS NOT NULL
    UNION SELECT 'coverage', concept, qualifier FROM fhir_coverage
    UNION BY NAME SELECT 'medications' AS domain, concept, qualifier, display FROM fhir_drugs
);

CREATE VIEW codes AS
SELECT code, domain, if(own.has_words, own.text, coalesce(shown.text, own.text)) AS text,
    other.text AS qualifier
FROM used
LEFT JOIN concepts AS own USING (concept)
LEFT JOIN concepts AS shown ON shown.concept = display
LEFT JOIN concepts AS other ON other.concept = used.qualifier;

CREATE VIEW codings AS
SELECT code, role, system, value, name FROM used JOIN concept_codings USING (concept)
UNION ALL
SELECT code, 'qualifier', system, value, name
FROM used JOIN concept_codings ON concept_codings.concept = qualifier;
