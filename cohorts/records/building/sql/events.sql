-- The schema's records as `visits` and `events`, each row with the meaning of its code.

CREATE MACRO has(tags, tag) AS contains(tags || ' ', ' ' || tag || ' ');

-- What is asked of every record is worked out once for each code.
CREATE TABLE facts AS
SELECT * REPLACE (meaning::INTEGER AS meaning, hash(identity) AS identity),
    has(tags, 'ed') AS is_ed, has(tags, 'stay') AS is_stay,
    has(tags, getvariable('condition')) AS of_condition
FROM meanings;

CREATE MACRO coded(name) AS TABLE FROM query_table(name) JOIN facts USING (code);
CREATE MACRO dated(name) AS TABLE FROM coded(name) WHERE day IS NOT NULL;
CREATE MACRO understood(name) AS TABLE
    FROM dated(name) WHERE person IN (SELECT person FROM source.persons);

CREATE MACRO positive(amount) AS CASE WHEN amount > 0 AND isfinite(amount) THEN amount END;

-- The parts of visits that were spent in an ED or on a ward.
CREATE TABLE hospital_details AS
SELECT person, visit, day, bool_or(is_ed) AS ed, bool_or(is_stay) AS stay
FROM understood('source.encounter_parts') WHERE is_ed OR is_stay
GROUP BY ALL;

-- A visit also has the setting of each part that began on its first day.
CREATE TABLE encounters AS
SELECT
    person, coalesce(visit, hash(day, meaning)) AS visit, day,
    CASE WHEN ended >= day THEN ended END AS ended, meaning,
    provider, site, discharged, received,
    is_ed OR parts.ed IS TRUE AS ed, is_stay OR parts.stay IS TRUE AS stay
FROM understood('source.encounters') LEFT JOIN hospital_details AS parts USING (person, visit, day);

-- Of rows with one ID, the first counts. Few have a twin, so only those are sorted.
CREATE TABLE repeats AS
SELECT encounters.rowid AS repeat, person, visit, day, ed, stay
FROM encounters
SEMI JOIN (SELECT person, visit FROM encounters GROUP BY ALL HAVING count() > 1) USING (person, visit)
QUALIFY row_number() OVER (
    PARTITION BY person, visit
    ORDER BY day, NOT (ed OR stay), meaning, ended DESC, provider, site, discharged, received
) > 1;
DELETE FROM encounters WHERE rowid IN (SELECT repeat FROM repeats);

-- Hospital care that went under the ID of an earlier visit elsewhere, or of an earlier year's.
CREATE TABLE hidden_care AS
SELECT person, visit, care.day
FROM (
    SELECT person, visit, day, true AS is_part FROM hospital_details
    UNION ALL SELECT person, visit, day, false FROM repeats WHERE ed OR stay
) AS care
JOIN encounters USING (person, visit)
WHERE NOT (ed OR stay) OR NOT is_part AND year(care.day) != year(encounters.day);

-- A stay continues the hospital visit that it begins in: the ED visit before it, or a transfer.
-- So does a second record of the same day, and a stay from the day after a stay, as its next bill,
-- unless the source knows that the patient was discharged.
-- An ED visit is taken to last two days at most, and a stay 90, lest a wrong end hide later ones.
CREATE TABLE episodes AS
WITH reaching AS (
    SELECT *, least(coalesce(ended, day), day + CASE WHEN stay THEN 90 ELSE 2 END) AS reach,
        CASE WHEN discharged THEN -1 WHEN stay THEN 1 ELSE 0 END AS grace
    FROM encounters WHERE ed OR stay
), compared AS (
    SELECT *, coalesce(
        day = max(day) OVER earlier OR stay AND day <= max(reach + grace) OVER earlier, false
    ) AS continues
    FROM reaching
    WINDOW earlier AS (
        PARTITION BY person ORDER BY day, stay, visit ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
)
SELECT person, visit, day, reach,
    max(day) FILTER (NOT continues) OVER (PARTITION BY person ORDER BY day, stay, visit) AS began
FROM compared;

CREATE MACRO condition_in(name) AS TABLE FROM understood(name) WHERE of_condition;

-- `named` is the visit that a diagnosis names, itself or through a part of it. `visit` is that one
-- if the person has it. The condition counts from whichever table holds it.
CREATE TABLE diagnoses AS
SELECT found.*, encounters.visit
FROM (
    SELECT
        person, day, meaning, identity, of_condition,
        coalesce(visit, whole) AS named,
        principal IS TRUE AS principal
    FROM understood('placed_diagnoses')
    LEFT JOIN (
        SELECT person, part, min(visit) AS whole FROM source.encounter_parts GROUP BY ALL
    ) USING (person, part)
    UNION ALL
    SELECT person, day, meaning, identity, true, visit, false
    FROM (
        FROM condition_in('source.observations')
        UNION ALL BY NAME FROM condition_in('source.measurements')
        UNION ALL BY NAME FROM condition_in('source.procedures')
    )
) AS found
LEFT JOIN encounters ON encounters.person = found.person AND encounters.visit = named;

-- Any other diagnosis belongs to the hospital visit under way on its day, if there is one.
UPDATE diagnoses SET visit = under_way.visit
FROM (
    SELECT loose.person, loose.day, arg_max(visit, (episodes.day, reach, visit)) AS visit
    FROM (SELECT DISTINCT person, day FROM diagnoses WHERE visit IS NULL) AS loose
    JOIN episodes ON episodes.person = loose.person AND loose.day BETWEEN episodes.day AND reach
    GROUP BY ALL
) AS under_way
WHERE diagnoses.visit IS NULL AND diagnoses.person = under_way.person
    AND diagnoses.day = under_way.day;

CREATE TABLE unplaced AS
SELECT person, day
FROM (FROM coded('placed_diagnoses') WHERE day IS NULL OR person IS NULL)
WHERE of_condition;

CREATE TABLE patients AS SELECT DISTINCT person FROM diagnoses WHERE of_condition;

-- `diagnosed_on` and `principal_on` say when the diagnosis came to be known.
CREATE TABLE visits AS
SELECT encounters.*, coalesce(began, encounters.day) AS began, diagnosed_on, principal_on
FROM encounters
SEMI JOIN patients USING (person)
LEFT JOIN episodes USING (person, visit)
LEFT JOIN (
    SELECT person, visit, min(day) AS diagnosed_on, min(day) FILTER (principal) AS principal_on
    FROM diagnoses WHERE of_condition GROUP BY ALL
) USING (person, visit);

CREATE MACRO of_patients(name) AS TABLE FROM dated(name) SEMI JOIN patients USING (person);

-- `value` is in the reading's own unit. It is NULL if it cannot be, or is then out of range.
CREATE TABLE readings AS
SELECT person, day, meaning, found.title,
    CASE WHEN scales.title IS NOT NULL THEN value * coalesce(
        scale, CASE WHEN value < small THEN factor ELSE 1 END
    ) END AS converted,
    CASE WHEN converted BETWEEN lowest AND highest THEN converted END AS reading
FROM (
    FROM of_patients('source.measurements') UNION ALL BY NAME FROM of_patients('source.observations')
) AS found
LEFT JOIN scales ON scales.title = found.title AND scales.unit = coalesce(found.unit, 0)
WHERE lowest IS NOT NULL AND value IS NOT NULL;

-- Many sites write 0 for an amount that they do not know, and no one is given 0 tablets.
CREATE VIEW orders AS
SELECT
    person, day, meaning, positive(value) AS value, positive(supply) AS supply,
    CASE WHEN refills >= 0 AND isfinite(refills) THEN refills END AS refills, provider
FROM dated('source.medications') WHERE (value < 0 OR supply < 0) IS NOT TRUE;

-- A negative amount is a claim's reversal. From its day on, it takes back the latest fill of the
-- same drug and amount in the 60 days before. Fills of one day are paired with reversals in turn.
CREATE TABLE reversals AS
SELECT person, meaning, abs(coalesce(nullif(value, 0), supply)) AS amount, day AS reversed
FROM coded('source.medications') WHERE value < 0 OR supply < 0;

CREATE TABLE reversible AS
SELECT *, NULL::DATE AS reversed FROM orders SEMI JOIN reversals USING (person, meaning);

UPDATE reversible SET reversed = paired.reversed
FROM (
    WITH fills AS (
        SELECT rowid AS fill, person, meaning, coalesce(value, supply) AS amount, day,
            row_number() OVER (
                PARTITION BY person, meaning, amount, day ORDER BY supply, refills, provider, value
            ) AS turn
        FROM reversible
    ), matched AS (
        SELECT reversals.*, day,
            row_number() OVER (
                PARTITION BY reversals.person, reversals.meaning, reversals.amount, day
                ORDER BY reversed
            ) AS turn
        FROM reversals ASOF JOIN (FROM fills WHERE turn = 1) AS latest
            ON latest.person = reversals.person AND latest.meaning = reversals.meaning
            AND latest.amount = reversals.amount AND day <= reversed
    )
    SELECT fill, reversed FROM matched JOIN fills USING (person, meaning, amount, day, turn)
    WHERE reversed - day <= 60
) AS paired
WHERE reversible.rowid = fill;

CREATE MACRO others_in(name) AS TABLE
    SELECT person, day, meaning FROM dated(name) WHERE lowest IS NULL AND NOT of_condition;

-- These go straight to the batches, and are never held here.
CREATE VIEW events AS
SELECT DISTINCT person, day, meaning FROM diagnoses SEMI JOIN patients USING (person)
UNION ALL BY NAME
FROM others_in('source.observations')
UNION ALL BY NAME
FROM others_in('source.measurements')
UNION ALL BY NAME
FROM others_in('source.procedures')
UNION ALL BY NAME
FROM orders ANTI JOIN reversals USING (person, meaning)
UNION ALL BY NAME
FROM reversible
UNION ALL BY NAME
SELECT person, day, meaning, reading AS value FROM readings WHERE reading IS NOT NULL
UNION ALL BY NAME
SELECT person, day, meaning, coalesce(ended, DATE '9999-12-31') AS ended
FROM dated('source.coverage');
