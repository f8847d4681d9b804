-- What was known of each patient-year on its index date. Nothing later gets past this query.

CREATE TABLE records AS
WITH visits_known AS (
    SELECT
        row, index_date, began AS day, bool_or(ed) AS ed, bool_or(stay) AS stay,
        coalesce(min(asthma_on) <= index_date, false) AS asthma,
        coalesce(min(principal_on) <= index_date, false) AS principal,
        min(meaning) AS meaning, min(provider) AS provider, min(site) AS site,
        -- A stay that is still under way counts up to the index date.
        max(least(ended, index_date)) FILTER (stay AND ended IS NOT NULL) - min(day) FILTER (stay)
            AS value
    FROM patient_years JOIN visits USING (person)
    WHERE began > since AND day <= index_date
    GROUP BY row, index_date, began, CASE WHEN NOT (ed OR stay) THEN visit END
), events_known AS NOT MATERIALIZED (
    SELECT
        row, day, meaning, value, refills, supply, provider, tags, lasting,
        index_date - least(coalesce(ended, day), index_date) AS days_ago,
        coalesce(ended, day) > since AS in_year
    FROM patient_years JOIN events USING (person) JOIN meanings USING (meaning)
    WHERE day <= index_date AND (lasting OR coalesce(ended, day) > since)
)
SELECT
    row, day, meaning, value::DOUBLE AS value, provider, site, index_date - day AS days_ago,
    true AS in_year,
    concat_ws(
        ' ',
        CASE WHEN ed OR stay THEN 'visit hospital' ELSE tags END,
        CASE WHEN ed THEN 'ed' END,
        CASE WHEN stay THEN 'stay' END,
        CASE WHEN asthma THEN 'asthma' END,
        CASE WHEN principal THEN 'principal' END,
        CASE WHEN asthma AND (ed OR stay) OR principal AND has(tags, 'outpatient') THEN 'major' END
    ) AS tags
FROM visits_known JOIN meanings USING (meaning)
UNION ALL BY NAME
SELECT * EXCLUDE (lasting) FROM events_known WHERE in_year
UNION ALL BY NAME
-- Of a lasting condition's older records, the first and the last say all that features ask.
SELECT
    row, tags, false AS in_year,
    unnest(list_distinct([
        min({'day': day, 'days_ago': days_ago, 'meaning': meaning}),
        max({'day': day, 'days_ago': days_ago, 'meaning': meaning})
    ]), recursive := true)
FROM events_known WHERE NOT in_year GROUP BY row, tags
ORDER BY row;
