-- By year and setting, how many visits have diagnoses, and how their principal ones are marked.
SELECT
    year, CASE WHEN stay THEN 'hospital stays' WHEN ed THEN 'ED visits' ELSE 'other' END AS setting,
    count() AS visits,
    count() FILTER (any_marked) AS marked,
    count() FILTER (several) AS several,
    count() FILTER (several AND all_marked) AS all_marked
FROM (
    SELECT
        person, visit, year(day) AS year, bool_or(principal) AS any_marked,
        bool_and(principal) AS all_marked, min(identity) != max(identity) AS several
    FROM diagnoses WHERE day <= getvariable('index_date') GROUP BY ALL
)
JOIN encounters USING (person, visit)
GROUP BY ALL
ORDER BY ALL;
