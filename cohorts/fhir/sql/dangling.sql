-- By the types that refer and are referred to, how many references lead to nothing.
SELECT kind, 'Patient', count() FILTER (persons.person IS NULL), count()
FROM (
    SELECT 'Encounter' AS kind, person FROM fhir_encounters
    UNION ALL SELECT 'Condition', person FROM fhir_conditions
    UNION ALL SELECT 'drug', person FROM fhir_drugs
    UNION ALL SELECT 'Observation', person FROM fhir_readings
) AS found
LEFT JOIN persons USING (person)
WHERE found.person IS NOT NULL GROUP BY kind
UNION ALL
SELECT 'Condition', 'Encounter', count() FILTER (placed.key IS NULL), count()
FROM fhir_conditions LEFT JOIN placed ON placed.key = encounter
WHERE NOT is_problem AND encounter IS NOT NULL AND encounter NOT IN (FROM gone)
UNION ALL
SELECT 'Encounter', 'Condition', count() FILTER (key IS NULL), count()
FROM listed LEFT JOIN fhir_conditions ON key = target WHERE target IS NOT NULL
UNION ALL
SELECT 'drug', 'Medication', count() FILTER (is_dangling), count() FROM fhir_drugs
ORDER BY ALL;
