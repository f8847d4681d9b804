-- What was known of each patient-year on its index date. Nothing later gets past this query.

-- A record's kind is its meaning and, for a visit, four facts as bits. Its words are joined last.
CREATE MACRO kind_of(meaning, ed := false, stay := false, diagnosed := false, principal := false) AS (
    16 * meaning + 8 * ed::INTEGER + 4 * stay::INTEGER + 2 * diagnosed::INTEGER + principal::INTEGER
)::INTEGER;

CREATE TABLE kinds AS
SELECT
    kind_of(meaning, ed, stay, diagnosed, principal) AS kind,
    concat_ws(
        ' ',
        CASE WHEN ed OR stay THEN 'visit hospital' ELSE tags END,
        CASE WHEN ed THEN 'ed' END,
        CASE WHEN stay THEN 'stay' END,
        CASE WHEN diagnosed THEN getvariable('condition') END,
        CASE WHEN principal THEN 'principal' END,
        CASE WHEN diagnosed AND (ed OR stay) OR principal AND has(tags, 'outpatient') THEN 'major' END
    ) AS tags,
    title, dense_rank() OVER (ORDER BY identity) AS item
FROM meanings,
    unnest([false, true]) AS a (ed), unnest([false, true]) AS b (stay),
    unnest([false, true]) AS c (diagnosed), unnest([false, true]) AS d (principal)
WHERE tags LIKE 'visit %' OR NOT (ed OR stay OR diagnosed OR principal)
ORDER BY kind;

CREATE TABLE records AS
WITH events_known AS NOT MATERIALIZED (
    SELECT
        row, day, kind_of(meaning) AS kind, value, refills, supply, provider, tags,
        (index_date - least(coalesce(ended, day), index_date))::INTEGER AS days_ago,
        coalesce(ended, day) > since AS in_year
    FROM events JOIN meanings USING (meaning) JOIN patient_years USING (person)
    WHERE day <= index_date AND (lasting OR coalesce(ended, day) > since)
        AND (reversed IS NULL OR reversed > index_date)
)
SELECT
    row, began AS day, (index_date - began)::INTEGER AS days_ago, true AS in_year,
    kind_of(
        min(meaning), bool_or(ed), bool_or(stay), coalesce(min(diagnosed_on) <= index_date, false),
        coalesce(min(principal_on) <= index_date, false)
    ) AS kind,
    -- Of an episode's several, the first. Names break a tie, as keys differ from source to source.
    arg_min(provider, (day, provider_name, provider)) AS provider,
    arg_min(site, (NOT ed, day, site_name, site)) AS site,
    -- A stay that is still under way counts up to the index date.
    (max(least(ended, index_date)) FILTER (stay AND ended IS NOT NULL) - min(day) FILTER (stay))
        ::DOUBLE AS value
FROM visits JOIN patient_years USING (person)
LEFT JOIN provider_names AS providers (named_provider) ON named_provider = (provider >> 11)::DOUBLE
LEFT JOIN site_names AS sites (named_site) ON named_site = (site >> 11)::DOUBLE
WHERE began > since AND day <= index_date
GROUP BY row, index_date, began, CASE WHEN NOT (ed OR stay) THEN visit END
UNION ALL BY NAME
SELECT * EXCLUDE (tags) FROM events_known WHERE in_year
UNION ALL BY NAME
-- Of a lasting condition's older records, the first and the last say all that features ask.
-- Age and kind are packed in one number, of which the least and the greatest are quick to find.
SELECT
    row, false AS in_year, index_date - (packed >> 32)::INTEGER AS day,
    (packed >> 32)::INTEGER AS days_ago, (packed & 4294967295)::INTEGER AS kind
FROM (
    SELECT row, unnest(list_distinct([min(packed), max(packed)])) AS packed
    FROM (SELECT *, (days_ago::BIGINT << 32) + kind AS packed FROM events_known WHERE NOT in_year)
    GROUP BY row, hash(tags)
)
JOIN patient_years USING (row);

DROP TABLE events;
DROP TABLE visits;
