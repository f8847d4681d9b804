-- What was known of each of a batch's rows on its index date. Nothing later gets past this query.

CREATE TABLE rows AS
SELECT (row_number() OVER (ORDER BY row) - 1)::INTEGER AS row, patient, id, year, since, index_date
FROM patient_years;

-- The 12 months that hold a day are its own year's, or the next year's if that is cut short.
CREATE TABLE reached AS
SELECT * EXCLUDE (id, year), unnest(range(year(since + 1), year + 1))::INTEGER AS its_year FROM rows;

CREATE MACRO packed(days_ago, meaning) AS (days_ago::BIGINT << 32) + 16 * meaning;

CREATE VIEW records AS
SELECT
    row, began AS day, (index_date - began)::INTEGER AS days_ago, true AS in_year,
    (
        16 * min(meaning) + 8 * bool_or(ed)::INTEGER + 4 * bool_or(stay)::INTEGER
        + 2 * coalesce(min(diagnosed_on) <= index_date, false)::INTEGER
        + coalesce(min(principal_on) <= index_date, false)::INTEGER
    )::INTEGER AS kind,
    -- Of an episode's several, the first. Names break a tie, as keys differ from source to source.
    (arg_min(provider, (day, provider_name, provider)) >> 11)::DOUBLE AS provider,
    (arg_min(site, (NOT ed, day, site_name, site)) >> 11)::DOUBLE AS site,
    -- A stay that is still under way counts up to the index date.
    (max(least(ended, index_date)) FILTER (stay AND ended IS NOT NULL) - min(day) FILTER (stay))
        ::DOUBLE AS value
FROM visits JOIN reached ON reached.patient = visits.patient AND its_year = year(began)
LEFT JOIN provider_names AS providers (named_provider) ON named_provider = (provider >> 11)::DOUBLE
LEFT JOIN site_names AS sites (named_site) ON named_site = (site >> 11)::DOUBLE
WHERE (ed OR stay) AND began > since AND day <= index_date
GROUP BY row, index_date, began
UNION ALL BY NAME
SELECT
    row, day, (index_date - day)::INTEGER AS days_ago, true AS in_year,
    (
        16 * meaning + 2 * coalesce(diagnosed_on <= index_date, false)::INTEGER
        + coalesce(principal_on <= index_date, false)::INTEGER
    )::INTEGER AS kind,
    (provider >> 11)::DOUBLE AS provider, (site >> 11)::DOUBLE AS site
FROM visits JOIN reached ON reached.patient = visits.patient AND its_year = year(day)
WHERE NOT (ed OR stay) AND day > since AND day <= index_date
UNION ALL BY NAME
SELECT
    row, day, (index_date - day)::INTEGER AS days_ago, true AS in_year, (16 * meaning)::INTEGER AS kind,
    value, refills, supply, (provider >> 11)::DOUBLE AS provider
FROM events JOIN reached ON reached.patient = events.patient AND its_year = year(day)
WHERE ended IS NULL AND day > since AND day <= index_date AND coalesce(reversed > index_date, true)
UNION ALL BY NAME
-- Coverage spans years.
SELECT
    row, day, (index_date - least(ended, index_date))::INTEGER AS days_ago, true AS in_year,
    (16 * meaning)::INTEGER AS kind, sign(day - least(ended, index_date)) AS apart
FROM events JOIN rows USING (patient)
WHERE ended IS NOT NULL AND ended > since AND day <= index_date
UNION ALL BY NAME
-- Of a lasting condition's older records, the first and the last say all that features ask.
-- Age and kind are packed in one number, of which the least and the greatest are quick to find.
SELECT
    row, false AS in_year, index_date - (packed >> 32)::INTEGER AS day,
    (packed >> 32)::INTEGER AS days_ago, (packed & 4294967295)::INTEGER AS kind
FROM (
    SELECT row, index_date,
        unnest([min(packed), nullif(max(packed), min(packed))]) AS packed
    FROM (
        SELECT *, packed(index_date - coalesce(ended, day), meaning) AS packed
        FROM events
        JOIN (SELECT meaning, hash(tags) AS tags FROM meanings WHERE lasting) USING (meaning)
        JOIN rows USING (patient)
        WHERE coalesce(ended, day) <= since AND day <= index_date
            AND coalesce(reversed > index_date, true)
    )
    GROUP BY row, index_date, tags
)
WHERE packed IS NOT NULL;

-- `place` orders them by row, oldest first, and then as far as it can by day and kind. One number
-- sorts far more quickly than columns do. Only a span's day can be `apart` from its age.
SELECT * EXCLUDE (apart), (row * 4194304::BIGINT - days_ago) * 1048576
    + CASE apart WHEN -1 THEN -1 WHEN 1 THEN 1000000 ELSE least(kind, 1000000) END AS place
FROM records;
