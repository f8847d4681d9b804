-- The four files as the tables of records/sql/schema.sql.

CREATE MACRO named(name) AS CASE WHEN name != '' THEN hash(name) END;

-- A year alone would otherwise pass for a spreadsheet's count of days.
CREATE VIEW persons AS
SELECT person, id, sex, race, ethnicity,
    coalesce(only_year, year(born)) AS birth_year,
    CASE WHEN only_year IS NULL THEN month(born) END AS birth_month,
    CASE WHEN only_year IS NULL THEN day(born) END AS birth_day
FROM (
    SELECT *, try_cast(regexp_extract(born_as_written, '^((19|20)\d\d)([.,]0)?$', 1) AS BIGINT)
        AS only_year
    FROM given_patients
);

-- Warehouses write their first or last date for a patient who is alive.
CREATE VIEW deaths AS
SELECT person, died AS day FROM given_patients WHERE year(died) BETWEEN 1901 AND 2998;

-- Rows under one ID are one visit if they begin within two days: an ED visit, and then its stay.
CREATE TABLE visit_rows AS
SELECT *, coalesce(day, ended) AS began, min(began) OVER same AS first_day,
    count() OVER same > 1 AND visit IS NOT NULL AND began <= first_day + 2 AS is_part
FROM given_visits WINDOW same AS (PARTITION BY person, visit);

CREATE TABLE encounters AS
SELECT person, visit, began AS day, hash('encounters', setting) AS code,
    if(is_part, max(ended) OVER (PARTITION BY person, visit, is_part), ended) AS ended,
    named(clinician) AS provider, named(facility) AS site
FROM visit_rows;

CREATE TABLE encounter_parts AS
SELECT person, visit, first_day AS day, hash('encounter_parts', setting) AS code
FROM visit_rows WHERE is_part;

-- A site may number each patient's visits from 1.
CREATE TABLE diagnoses AS
SELECT person, visit, coalesce(day, first_day) AS day, hash('diagnoses', code) AS code,
    principal IN (FROM principal_words) AS principal
FROM given_diagnoses
LEFT JOIN (SELECT DISTINCT person, visit, first_day FROM visit_rows) USING (person, visit);

CREATE VIEW medications AS
SELECT person, day, hash('medications', drug, route, ndc, rxnorm) AS code, value, supply, refills,
    named(prescriber) AS provider
FROM given_medications;

CREATE VIEW providers AS
SELECT named(name) AS provider, name
FROM (SELECT clinician AS name FROM given_visits UNION SELECT prescriber FROM given_medications);

CREATE VIEW sites AS SELECT DISTINCT named(facility) AS site, facility AS name FROM given_visits;

CREATE TABLE drugs AS
SELECT DISTINCT hash('medications', drug, route, ndc, rxnorm) AS code, drug, route, ndc, rxnorm
FROM given_medications;

CREATE TABLE codes AS
SELECT DISTINCT
    hash('encounters', setting) AS code, 'encounters' AS domain, setting AS text, '' AS qualifier
FROM given_visits
UNION ALL
SELECT DISTINCT hash('encounter_parts', setting), 'encounter_parts', setting, ''
FROM visit_rows WHERE is_part
UNION ALL
SELECT DISTINCT hash('diagnoses', code), 'diagnoses', code, '' FROM given_diagnoses
UNION ALL
SELECT code, 'medications', drug, route FROM drugs;

-- Single letters are HL7's patient classes.
CREATE TABLE codings AS
SELECT code, 'given' AS role, 'NDC' AS system, ndc AS value, NULL::TEXT AS name
FROM drugs WHERE ndc != ''
UNION ALL
SELECT code, 'given', 'RxNorm', rxnorm, NULL FROM drugs WHERE rxnorm != ''
UNION ALL
SELECT code, 'given', NULL, NULL, name
FROM codes JOIN (
    VALUES ('E', 'Emergency'), ('I', 'Inpatient'), ('INPT', 'Inpatient'), ('ADMISSION', 'Inpatient'),
        ('ADMITTED', 'Inpatient'), ('ICU', 'Intensive care'), ('O', 'Outpatient'),
        ('OUTPT', 'Outpatient'), ('OBS', 'Observation'), ('UC', 'Urgent care'),
        ('PRIMARY CARE', 'Office visit'), ('VIDEO', 'Telehealth'), ('VIRTUAL', 'Telehealth'),
        ('PHONE', 'Telehealth')
) AS words (word, name) ON domain LIKE 'encounter%' AND upper(text) = word;

DROP TABLE visit_rows;
