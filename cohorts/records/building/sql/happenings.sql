-- What happened lately to anyone who has had the condition, or whom the program knows already.
-- The index date is no limit here: `last_day` is.
WITH followed AS (
    SELECT DISTINCT person, id FROM source.persons
    WHERE person IN (FROM patients) OR id IN (FROM known_ids)
), marked AS (
    SELECT person, visit, bool_or(of_condition) AS diagnosed, bool_or(principal) AS has_principal,
        bool_or(of_condition AND principal) AS mainly
    FROM diagnoses SEMI JOIN episodes USING (person, visit) WHERE day <= $last_day GROUP BY ALL
), hospital AS (
    -- A visit with no principal diagnosis yet is taken to be for any that it has.
    SELECT person, began AS day, max(reach) AS until,
        (arg_min(visit, (episodes.day, visit)) >> 1)::BIGINT AS source,
        CASE WHEN bool_or(stay) THEN 'stay' ELSE 'ed_visit' END AS kind,
        bool_or(mainly OR diagnosed AND ($any_diagnosis OR NOT has_principal)) IS TRUE AS for_condition,
        concat(
            CASE WHEN bool_or(stay) THEN 'Hospital stay' ELSE 'ED visit' END,
            CASE WHEN bool_or(mainly) THEN ' for ' WHEN for_condition THEN ' with ' END || $condition
        ) AS what
    FROM episodes JOIN encounters USING (person, visit) LEFT JOIN marked USING (person, visit)
    WHERE episodes.day <= $last_day
    GROUP BY person, began
), orders AS (
    -- Orders of one day that were all reversed within 60 days do not count.
    SELECT person, kind, what, gap, day,
        day + least(coalesce(max(positive(supply)), 0), 90)::INTEGER AS reach
    FROM (
        SELECT *, count() OVER (PARTITION BY person, meaning, day, kind) AS fills
        FROM coded('source.medications')
        JOIN (SELECT meaning, courses.* FROM meanings JOIN courses
              ON list_has_all(string_split(meanings.tags, ' '), needs)) USING (meaning)
        WHERE day <= $last_day AND (value < 0 OR supply < 0) IS NOT TRUE
    ) AS fill
    WHERE fills > (
        SELECT count() FROM reversals
        WHERE reversals.person = fill.person AND reversals.meaning = fill.meaning
            AND amount = coalesce(positive(fill.value), fill.supply)
            AND reversed BETWEEN fill.day AND least(fill.day + 60, $last_day)
    )
    GROUP BY person, kind, what, gap, day
), compared AS (
    SELECT *, coalesce(day <= max(reach) OVER earlier + gap::INTEGER, false) AS continues FROM orders
    WINDOW earlier AS (
        PARTITION BY person, kind ORDER BY day ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
), found AS (
    FROM hospital
    UNION ALL BY NAME
    SELECT person, kind, what, began AS day, max(reach) AS until
    FROM (
        SELECT *, max(day) FILTER (NOT continues) OVER (PARTITION BY person, kind ORDER BY day) AS began
        FROM compared
    )
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT person, 'death' AS kind, died AS day, died AS until,
        CASE WHEN EXISTS (FROM source.deaths AS told WHERE told.person = dead.person AND told.day = died)
            THEN 'Died' ELSE $undated END AS what
    FROM deaths AS dead WHERE died <= getvariable('alive_on')
)
SELECT id, kind, what, day, until, coalesce(source, 0) AS source, for_condition IS TRUE AS for_condition
FROM found JOIN followed USING (person)
WHERE day > $since OR kind = 'death'
ORDER BY ALL;
