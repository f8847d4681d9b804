-- For each row, the birth date if it is whole, and the clinician whom the source names as the
-- person's own or else whom they saw most in clinic that year.
WITH named AS (
    SELECT provider, min(name) AS name FROM source.providers WHERE name != '' GROUP BY ALL
), seen AS (
    SELECT row, name, count() AS times, max(day) AS latest
    FROM visits JOIN meanings USING (meaning) JOIN named USING (provider)
    JOIN patient_years USING (person)
    WHERE has(tags, 'outpatient') AND NOT (ed OR stay) AND day > since AND day <= index_date
    GROUP BY ALL
)
SELECT
    try_cast(birth_year || '-' || birth_month || '-' || birth_day AS DATE)::TEXT AS birth_date,
    coalesce(named.name, most_seen) AS usual_clinician
FROM patient_years
JOIN (SELECT DISTINCT * FROM source.persons) USING (person)
LEFT JOIN named USING (provider)
LEFT JOIN (SELECT row, arg_max(name, (times, latest, name)) AS most_seen FROM seen GROUP BY row)
    USING (row)
ORDER BY row;
