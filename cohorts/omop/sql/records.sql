-- The CDM's tables as those of records/sql/schema.sql. Concept IDs here are model-labelled.

-- Many sites write 0 for no ID.
CREATE MACRO known(key) AS nullif(key, hash('0'));
CREATE MACRO code_key(domain, concept, source_concept, code, qualifier, qualifier_text) AS
    hash(domain, concept, source_concept, code, qualifier, qualifier_text);
CREATE MACRO unit_key(concept, code) AS code_key('units', concept, 0::BIGINT, code, 0::BIGINT, '');
CREATE MACRO keyed(name, domain) AS TABLE
    SELECT *, code_key(domain, concept, source_concept, code, qualifier, qualifier_text) AS key
    FROM query_table(name);

-- Condition statuses and, in older vocabularies, types that mark a diagnosis principal or first.
CREATE MACRO marks_principal(concept) AS list_contains([
    32901, 32902, 32903, 44786627, 38000183, 38000184, 38000199, 38000200, 38000215, 38000230,
    45756835, 45756843
], concept);

CREATE VIEW persons AS
SELECT
    person, id, location, known(provider) AS provider,
    coalesce(nullif(year, 0), year(born)) AS birth_year,
    coalesce(nullif(month, 0), month(born)) AS birth_month,
    coalesce(nullif(day, 0), day(born)) AS birth_day,
    CASE gender WHEN 8532 THEN 'female' WHEN 8507 THEN 'male' END AS sex,
    CASE
        WHEN race = 8527 OR race BETWEEN 38003614 AND 38003616 THEN 'White'
        WHEN race = 8516 OR race BETWEEN 38003598 AND 38003609 THEN 'Black or African American'
        WHEN race = 8515 OR race BETWEEN 38003574 AND 38003597 THEN 'Asian'
        WHEN race IN (8657, 38003572, 38003573) THEN 'American Indian or Alaska Native'
        WHEN race = 8557 OR race BETWEEN 38003610 AND 38003613
        THEN 'Native Hawaiian or other Pacific Islander'
    END AS race,
    CASE ethnicity WHEN 38003563 THEN 'Hispanic' WHEN 38003564 THEN 'non-Hispanic' END AS ethnicity
FROM person;

CREATE VIEW deaths AS FROM death;
CREATE VIEW providers AS FROM provider;
CREATE VIEW sites AS FROM care_site;

CREATE VIEW encounters AS
SELECT person, day, key AS code, known(visit) AS visit, ended,
    known(provider) AS provider, known(site) AS site
FROM keyed('visit_occurrence', 'encounters');

CREATE VIEW encounter_parts AS
SELECT person, day, key AS code, visit, known(detail) AS part
FROM keyed('visit_detail', 'encounter_parts');

CREATE VIEW diagnoses AS
SELECT person, day, key AS code, known(visit) AS visit, detail AS part,
    marks_principal(status) OR marks_principal(type)
        OR status_text ILIKE 'primary%' OR status_text ILIKE 'principal%' AS principal
FROM keyed('condition_occurrence', 'diagnoses');

CREATE VIEW medications AS
SELECT person, day, key AS code, value, supply, refills, known(provider) AS provider
FROM keyed('drug_exposure', 'medications');

CREATE VIEW procedures AS
SELECT person, day, key AS code
FROM keyed('procedure_occurrence', 'procedures');

CREATE VIEW measurements AS
SELECT person, day, key AS code, value, unit_key(unit, unit_text) AS unit
FROM keyed('measurement', 'measurements');

CREATE VIEW observations AS
SELECT person, day, key AS code, known(visit) AS visit, value, unit_key(unit, unit_text) AS unit
FROM keyed('observation', 'observations');

CREATE VIEW coverage AS
SELECT person, day, key AS code, ended
FROM keyed('payer_plan_period', 'coverage');
