-- The clinical tables as `visits` and `events`, each row with the meaning of its code.

CREATE MACRO understood(name) AS TABLE
    SELECT *
    FROM query_table(name)
    JOIN (FROM codes JOIN meanings USING (meaning) WHERE source = name)
        USING (concept, source_concept, code, qualifier, qualifier_text)
    WHERE day IS NOT NULL AND person IN (SELECT person FROM person);

CREATE MACRO has(tags, tag) AS contains(tags || ' ', ' ' || tag || ' ');
CREATE MACRO positive(amount) AS CASE WHEN amount > 0 AND isfinite(amount) THEN amount END;

CREATE TABLE encounters AS
SELECT DISTINCT ON (person, visit)
    person, visit, day, CASE WHEN ended >= day THEN ended END AS ended, meaning,
    nullif(provider, hash('0')) AS provider, nullif(site, hash('0')) AS site,
    has(tags, 'ed') AS ed, has(tags, 'stay') AS stay
FROM (
    SELECT * REPLACE (coalesce(visit, hash(day, meaning)) AS visit)
    FROM understood('visit_occurrence')
)
ORDER BY day, meaning;
DROP TABLE visit_occurrence;

-- A stay continues the hospital visit that it begins in: the ED visit before it, or a transfer.
-- So does a second record of the same day. An ED visit is taken to last two days at most.
CREATE TABLE episodes AS
WITH reaching AS (
    SELECT *, CASE WHEN stay THEN coalesce(ended, day) ELSE least(coalesce(ended, day), day + 2) END
        AS reach
    FROM encounters WHERE ed OR stay
), compared AS (
    SELECT *, coalesce(day = max(day) OVER earlier OR stay AND day <= max(reach) OVER earlier, false)
        AS continues
    FROM reaching
    WINDOW earlier AS (
        PARTITION BY person ORDER BY day, stay, visit ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
)
SELECT person, visit, day, reach,
    max(day) FILTER (NOT continues) OVER (PARTITION BY person ORDER BY day, stay, visit) AS began
FROM compared;

-- A diagnosis that names no visit belongs to the hospital visit under way on its day, if any.
CREATE TABLE diagnoses AS
SELECT
    found.person, found.day, meaning, hash(identity) AS identity, has(tags, 'asthma') AS asthma,
    coalesce(
        nullif(found.visit, hash('0')), CASE WHEN found.day <= reach THEN episodes.visit END
    ) AS visit,
    list_contains(getvariable('principal_marks'), status)
        OR list_contains(getvariable('principal_marks'), type)
        OR status_text ILIKE 'primary%' OR status_text ILIKE 'principal%' AS principal
FROM understood('condition_occurrence') AS found
ASOF LEFT JOIN (
    SELECT person, day, arg_max(visit, (reach, visit)) AS visit, max(reach) AS reach
    FROM episodes GROUP BY ALL
) AS episodes ON episodes.person = found.person AND episodes.day <= found.day;
DROP TABLE condition_occurrence;

CREATE TABLE patients AS SELECT DISTINCT person FROM diagnoses WHERE asthma;

-- `asthma_on` and `principal_on` say when the diagnosis came to be known.
CREATE TABLE visits AS
SELECT encounters.*, coalesce(began, encounters.day) AS began, asthma_on, principal_on
FROM encounters
SEMI JOIN patients USING (person)
LEFT JOIN episodes USING (person, visit)
LEFT JOIN (
    SELECT person, visit, min(day) AS asthma_on, min(day) FILTER (principal) AS principal_on
    FROM diagnoses WHERE asthma GROUP BY ALL
) USING (person, visit);

CREATE MACRO of_patients(name) AS TABLE FROM understood(name) SEMI JOIN patients USING (person);

-- Many sites write 0 for an amount that they do not know, and no one is given 0 tablets.
CREATE TABLE events AS
SELECT DISTINCT person, day, meaning FROM diagnoses SEMI JOIN patients USING (person)
UNION ALL BY NAME
SELECT person, day, meaning FROM of_patients('observation')
UNION ALL BY NAME
SELECT person, day, meaning FROM of_patients('procedure_occurrence')
UNION ALL BY NAME
SELECT
    person, day, meaning, positive(value) AS value, positive(supply) AS supply,
    CASE WHEN refills >= 0 AND isfinite(refills) THEN refills END AS refills,
    nullif(provider, hash('0')) AS provider
FROM of_patients('drug_exposure')
UNION ALL BY NAME
SELECT person, day, meaning, CASE WHEN value < lowest THEN value * factor ELSE value END AS value
FROM of_patients('measurement')
WHERE value BETWEEN lowest AND highest OR value * factor BETWEEN lowest AND highest AND value < lowest
UNION ALL BY NAME
SELECT person, day, meaning, coalesce(ended, DATE '9999-12-31') AS ended
FROM of_patients('payer_plan_period');
