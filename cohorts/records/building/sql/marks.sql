-- By year and setting, how many visits have diagnoses, and how their principal ones are marked.
CREATE MACRO marks_of(in_hospital, skipped_years) AS TABLE
SELECT
    year, setting,
    count() AS visits,
    count() FILTER (any_marked) AS marked,
    count() FILTER (several) AS several,
    count() FILTER (several AND all_marked) AS all_marked
FROM (
    SELECT
        person, visit, year(diagnoses.day) AS year,
        CASE WHEN stay THEN 'hospital stays' WHEN ed THEN 'ED visits' ELSE 'other' END AS setting,
        bool_or(principal) AS any_marked, bool_and(principal) AS all_marked,
        min(identity) != max(identity) AS several
    FROM diagnoses JOIN encounters USING (person, visit)
    WHERE diagnoses.day <= getvariable('index_date') AND (ed OR stay) = in_hospital
        AND NOT list_contains(skipped_years, year(diagnoses.day))
    GROUP BY ALL
)
GROUP BY ALL;

CREATE TABLE hospital_marks AS FROM marks_of(true, []);

-- Other visits are most by far, and principal.py asks them only where the hospital's do not tell.
SET VARIABLE told = (
    SELECT coalesce(list(year), []) FROM hospital_marks WHERE marked > 0 AND several > 0
);
FROM hospital_marks UNION ALL FROM marks_of(false, getvariable('told')) ORDER BY ALL;
