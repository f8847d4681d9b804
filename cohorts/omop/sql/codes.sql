-- Each distinct code once, with all that the vocabulary tables say of it.

CREATE MACRO codes_in(name, domain) AS TABLE
    SELECT DISTINCT domain AS domain, concept, source_concept, code, qualifier, qualifier_text
    FROM query_table(name);

CREATE TABLE used AS
SELECT code_key(domain, concept, source_concept, code, qualifier, qualifier_text) AS key, *
FROM (
    FROM codes_in('visit_occurrence', 'encounters')
    UNION ALL FROM codes_in('visit_detail', 'encounter_parts')
    UNION ALL FROM codes_in('condition_occurrence', 'diagnoses')
    UNION ALL FROM codes_in('drug_exposure', 'medications')
    UNION ALL FROM codes_in('procedure_occurrence', 'procedures')
    UNION ALL FROM codes_in('measurement', 'measurements')
    UNION ALL FROM codes_in('observation', 'observations')
    UNION ALL FROM codes_in('payer_plan_period', 'coverage')
    UNION ALL SELECT 'units', unit, 0, unit_text, 0, ''
    FROM (SELECT unit, unit_text FROM measurement UNION SELECT unit, unit_text FROM observation)
);

CREATE VIEW codes AS SELECT key AS code, domain, code AS text, qualifier_text AS qualifier FROM used;

-- A standard concept of 0 is kept: messages name it, to say that the site mapped nothing.
CREATE TABLE codings AS
WITH concepts AS (
    SELECT key, 'standard' AS role, concept FROM used
    UNION ALL SELECT key, 'given', source_concept FROM used WHERE source_concept != 0
    UNION ALL SELECT key, 'qualifier', qualifier FROM used WHERE qualifier != 0
), names AS (
    SELECT concept, min(name) AS name, min(code) AS value
    FROM concept SEMI JOIN concepts USING (concept) WHERE concept != 0
    GROUP BY concept
)
SELECT key AS code, role, 'concept' AS system, concept::TEXT AS value, name
FROM concepts LEFT JOIN names USING (concept)
UNION ALL
SELECT key, role, NULL, value, NULL FROM concepts JOIN names USING (concept)
UNION ALL
SELECT key, 'broader', 'concept', ancestor::TEXT, NULL
FROM concept_ancestor SEMI JOIN listed USING (ancestor) JOIN used USING (concept);

DROP TABLE concept;
DROP TABLE concept_ancestor;
