-- The dated outcomes of the past years, and when each person's would have been recorded.
-- A visit counts exactly as in patient_years.sql. `stretches` are the times with no gap in a feed.
WITH followed AS (
    SELECT DISTINCT person, id FROM source.persons
    WHERE person IN (FROM patients) OR id IN (FROM known_ids)
), covered AS (
    SELECT person, joined, ended FROM members
    UNION ALL
    SELECT person, $since, $until FROM followed WHERE NOT EXISTS (FROM members)
), found AS (
    SELECT person, began AS day, began AS until,
        CASE WHEN bool_or(stay) THEN $admission ELSE $ed END AS kind
    FROM visits WHERE (ed OR stay) AND began BETWEEN $since AND $until
    GROUP BY person, began
    HAVING count(
        CASE getvariable('outcome_diagnosis') WHEN 'principal' THEN principal_on ELSE diagnosed_on END
    ) > 0
    UNION ALL
    SELECT person, died, died, $died FROM deaths WHERE died <= $until
    UNION ALL
    SELECT person, greatest(joined, first), least(ended, last), $watched
    FROM covered JOIN stretches ON joined <= last AND ended >= first
)
SELECT id, kind, day, until FROM found JOIN followed USING (person) ORDER BY ALL;
