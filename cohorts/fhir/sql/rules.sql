-- Hospital visits, by the rule that marked their principal diagnosis. A visit with no standard class
-- may be one by its words or the site's mapping, so it counts if a rule marked it.
SELECT rule, count()
FROM (
    SELECT key, min(rule) AS rule
    FROM fhir_encounters ANTI JOIN parts USING (key) LEFT JOIN fhir_diagnoses ON visit = key
    WHERE ed OR stay OR key IN (SELECT root FROM nested WHERE shows_stay)
        OR coalesce(setting, '') = '' AND rule IS NOT NULL
    GROUP BY key
)
GROUP BY rule;
