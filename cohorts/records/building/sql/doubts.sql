-- Records that may be a poor outcome and were not counted as one, by kind and concept. `row` is the
-- patient-year whose good outcome rests on them. doubts.py words the kinds.
WITH qualifying AS (
    FROM diagnoses WHERE of_condition AND (principal OR getvariable('outcome_diagnosis') = 'any')
), unread_visits AS (
    FROM encounters JOIN meanings USING (meaning) WHERE has(tags, 'unread') AND NOT (ed OR stay)
), loose AS (
    FROM qualifying WHERE visit IS NULL
), hospital AS (
    SELECT person, began AS day, count(diagnoses.meaning) AS diagnoses, bool_or(of_condition) AS of_condition,
        getvariable('outcome_diagnosis') = 'principal' AND bool_or(principal) AS marked,
        bool_or(of_condition AND (principal OR getvariable('outcome_diagnosis') = 'any')) AS counted
    FROM episodes SEMI JOIN patients USING (person) LEFT JOIN diagnoses USING (person, visit)
    GROUP BY person, began
), found AS (
    SELECT 'setting' AS kind, person, day, concept FROM unread_visits
    WHERE (person, visit) IN (SELECT (person, visit) FROM qualifying)
        OR (person, day) IN (SELECT (person, day) FROM loose)
    UNION ALL
    SELECT DISTINCT 'hidden', person, day, NULL FROM hidden_care
    SEMI JOIN qualifying USING (person, visit)
    UNION ALL
    SELECT DISTINCT CASE WHEN named IS NULL THEN 'no visit' ELSE 'absent visit' END, person, day, NULL
    FROM loose ANTI JOIN encounters USING (person, day)
    UNION ALL
    SELECT DISTINCT 'absent visit', person, day, NULL
    FROM loose SEMI JOIN hospital_details USING (person, day) SEMI JOIN encounters USING (person, day)
    UNION ALL
    SELECT DISTINCT 'continued', person, day, NULL
    FROM (FROM episodes WHERE year(day) != year(began)) SEMI JOIN qualifying USING (person, visit)
    UNION ALL
    SELECT 'unplaced', person, day, NULL FROM unplaced
    UNION ALL
    SELECT CASE WHEN diagnoses = 0 THEN 'undiagnosed' ELSE 'unmarked' END, person, day, NULL
    FROM hospital WHERE diagnoses = 0 OR of_condition AND NOT marked AND NOT counted
    UNION ALL
    SELECT DISTINCT
        CASE WHEN has(tags, 'disputed') THEN 'disputed' WHEN has(tags, 'unlisted') THEN 'unlisted'
            ELSE 'unread' END,
        hospital.person, hospital.day, concept
    FROM diagnoses
    JOIN (FROM meanings WHERE has(tags, 'unread') OR has(tags, 'disputed')) USING (meaning)
    JOIN episodes USING (person, visit)
    JOIN hospital ON hospital.person = episodes.person AND hospital.day = began
    WHERE NOT counted AND (principal OR NOT marked)
    UNION ALL
    SELECT DISTINCT 'outside', person, began, NULL
    FROM qualifying
    JOIN (SELECT person, visit, began, ended FROM visits WHERE ed OR stay) USING (person, visit)
    WHERE day < began OR day > coalesce(ended, day)
)
SELECT kind, record, concept, CASE WHEN NOT outcome THEN row END AS row,
    found.person IS NULL AS has_no_person
FROM (SELECT row_number() OVER () AS record, * FROM found) AS found
LEFT JOIN (FROM patient_years WHERE outcome IS NOT NULL) AS rows
    ON rows.person = found.person AND coalesce(year(day) = year + 1, true)
WHERE rows.row IS NOT NULL OR found.person IS NULL;
