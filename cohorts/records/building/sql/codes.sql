-- Each distinct code once, with all that the vocabulary tables say of it.

-- A visit's source value is often the encounter's own number, and an observation's answer a figure.
-- Neither says what the record is, and each would make a code of every row. But 0 may answer No.
UPDATE visit_occurrence SET code = ''
WHERE code != '' AND (concept IN (FROM listed) OR regexp_matches(code, '\d{3}|^\d+$'));
UPDATE visit_detail SET code = ''
WHERE code != '' AND (concept IN (FROM listed) OR regexp_matches(code, '\d{3}|^\d+$'));
UPDATE observation
SET qualifier_text = CASE WHEN qualifier_text = '0' OR value = 0 THEN 'no' ELSE '' END
WHERE regexp_matches(qualifier_text, '^\PL') OR value = 0 AND qualifier = 0 AND qualifier_text = '';

CREATE MACRO codes_in(name) AS TABLE
    SELECT DISTINCT name AS source, concept, source_concept, code, qualifier, qualifier_text
    FROM query_table(name);

CREATE TABLE codes AS
SELECT row_number() OVER (ORDER BY source, concept, source_concept, code, qualifier, qualifier_text)
    AS meaning, *
FROM (
    FROM codes_in('visit_occurrence')
    UNION ALL FROM codes_in('visit_detail')
    UNION ALL FROM codes_in('condition_occurrence')
    UNION ALL FROM codes_in('drug_exposure')
    UNION ALL FROM codes_in('procedure_occurrence')
    UNION ALL FROM codes_in('measurement')
    UNION ALL FROM codes_in('observation')
    UNION ALL FROM codes_in('payer_plan_period')
);

CREATE VIEW described AS
WITH names AS (
    SELECT concept, min(name) AS name, min(code) AS code
    FROM concept
    WHERE concept != 0
        AND concept IN (SELECT unnest([concept, source_concept, qualifier]) FROM codes)
    GROUP BY concept
), lineage AS (
    SELECT concept, list(ancestor) AS ancestors
    FROM concept_ancestor SEMI JOIN listed USING (ancestor) SEMI JOIN codes USING (concept)
    GROUP BY concept
)
SELECT
    codes.*,
    coalesce(standard.name, ''),
    coalesce(given.name, ''),
    coalesce(standard.code, ''),
    coalesce(given.code, ''),
    coalesce(qualifying.name, ''),
    coalesce(ancestors, [])
FROM codes
LEFT JOIN names AS standard ON standard.concept = codes.concept
LEFT JOIN names AS given ON given.concept = codes.source_concept
LEFT JOIN names AS qualifying ON qualifying.concept = codes.qualifier
LEFT JOIN lineage ON lineage.concept = codes.concept;

CREATE VIEW units AS
SELECT unit, unit_text, coalesce(min(name), '')
FROM (SELECT unit, unit_text FROM measurement UNION SELECT unit, unit_text FROM observation)
LEFT JOIN concept ON concept.concept = unit AND unit != 0
GROUP BY ALL;
