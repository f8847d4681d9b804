-- What the observation periods say of themselves, and how those end that close before the others.

-- 32813 and 44814722 are enrollment in a health plan. The `untyped` say nothing, or only that they
-- come from claims (32810) or an algorithm. These concept IDs are model-labelled.
CREATE VIEW periods AS
SELECT person, day, ended, type IN (32813, 44814722) AS typed,
    type IN (0, 32810, 32880, 32882, 44814725) AS untyped
FROM observation_period WHERE day IS NOT NULL;

WITH closed AS (
    FROM periods ANTI JOIN death USING (person)
    WHERE CASE WHEN EXISTS (FROM periods WHERE typed) THEN typed ELSE untyped END
        AND ended < (SELECT least(max(ended), (SELECT max(day) FROM visit_occurrence)) FROM periods)
), ends AS (
    SELECT
        min(closed.ended - least(greatest(seen.day, seen.ended), closed.ended)) FILTER (seen.day IS NOT NULL)
            AS since_visit,
        day(closed.day) = 1 AND closed.ended = last_day(closed.ended) AS whole_months
    FROM closed LEFT JOIN visit_occurrence AS seen
        ON seen.person = closed.person AND seen.day <= closed.ended
    GROUP BY closed.person, closed.day, closed.ended
)
FROM (SELECT count(), bool_or(typed), bool_or(untyped) FROM periods),
    (
        SELECT count(), avg((since_visit = 0 IS TRUE)::INTEGER),
            avg((since_visit <= 31 IS TRUE)::INTEGER), avg(whole_months::INTEGER)
        FROM ends
    );
