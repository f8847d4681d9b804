-- Each patient's number and batch, and the words that every batch is given.

CREATE TABLE batched AS
SELECT person, (row_number() OVER by_id)::INTEGER AS patient,
    ntile(ceil(patients / getvariable('patients_per_batch'))::BIGINT) OVER by_id - 1 AS batch
FROM (SELECT *, count() OVER () AS patients FROM (SELECT DISTINCT person, id FROM patient_years))
WINDOW by_id AS (ORDER BY id, person);

-- Providers and sites are only counted as distinct, so their keys are cut to the 53 bits of a float.
CREATE TABLE provider_names AS
SELECT (provider >> 11)::DOUBLE AS provider, min(name) AS provider_name
FROM source.providers WHERE provider > 0 GROUP BY ALL;

CREATE TABLE site_names AS
SELECT (site >> 11)::DOUBLE AS site, min(name) AS site_name
FROM source.sites WHERE site > 0 GROUP BY ALL;

-- A record's kind is its meaning and, for a visit, four facts as bits: see records.sql.
CREATE TABLE kinds AS
SELECT
    (16 * meaning + 8 * ed::INTEGER + 4 * stay::INTEGER + 2 * diagnosed::INTEGER + principal::INTEGER)
        ::INTEGER AS kind,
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
