-- The schema's records as `visits` and `events`, each row with the meaning of its code.

CREATE MACRO coded(name) AS TABLE FROM query_table(name) JOIN meanings USING (code);
CREATE MACRO understood(name) AS TABLE
    FROM coded(name) WHERE day IS NOT NULL AND person IN (SELECT person FROM source.persons);

CREATE MACRO has(tags, tag) AS contains(tags || ' ', ' ' || tag || ' ');
CREATE MACRO is_condition(tags) AS has(tags, getvariable('condition'));
CREATE MACRO positive(amount) AS CASE WHEN amount > 0 AND isfinite(amount) THEN amount END;

-- The parts of visits that were spent in an ED or on a ward.
CREATE TABLE hospital_details AS
SELECT
    person, visit, day, bool_or(has(tags, 'ed')) AS ed, bool_or(has(tags, 'stay')) AS stay
FROM understood('source.encounter_parts') WHERE has(tags, 'ed') OR has(tags, 'stay')
GROUP BY ALL;

-- A visit also has the setting of each part that began on its first day.
CREATE VIEW visit_rows AS
SELECT
    person, coalesce(visit, hash(day, meaning)) AS visit, day,
    CASE WHEN ended >= day THEN ended END AS ended, meaning,
    provider, site, discharged, received,
    has(tags, 'ed') OR parts.ed IS TRUE AS ed, has(tags, 'stay') OR parts.stay IS TRUE AS stay
FROM understood('source.encounters') LEFT JOIN hospital_details AS parts USING (person, visit, day);

CREATE TABLE encounters AS
SELECT DISTINCT ON (person, visit) * FROM visit_rows ORDER BY day, NOT (ed OR stay), meaning;

-- Hospital care that went under the ID of an earlier visit elsewhere, or of an earlier year's.
CREATE TABLE hidden_care AS
SELECT person, visit, care.day
FROM (
    SELECT person, visit, day, true AS is_part FROM hospital_details
    UNION ALL SELECT person, visit, day, false FROM visit_rows WHERE ed OR stay
) AS care
JOIN encounters USING (person, visit)
WHERE NOT (ed OR stay) OR NOT is_part AND year(care.day) != year(encounters.day);
DROP VIEW visit_rows;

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

CREATE MACRO condition_in(name) AS TABLE FROM understood(name) WHERE is_condition(tags);

-- `named` is the visit that a diagnosis names, itself or through a part of it. `visit` is that one
-- if the person has it. The condition counts from whichever table holds it.
CREATE TABLE diagnoses AS
SELECT found.*, encounters.visit
FROM (
    SELECT
        person, day, meaning, hash(identity) AS identity, is_condition(tags) AS of_condition,
        coalesce(visit, whole) AS named,
        principal IS TRUE AS principal
    FROM understood('placed_diagnoses')
    LEFT JOIN (
        SELECT person, part, min(visit) AS whole FROM source.encounter_parts GROUP BY ALL
    ) USING (person, part)
    UNION ALL
    SELECT person, day, meaning, hash(identity), true, visit, false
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
WHERE is_condition(tags);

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

CREATE MACRO of_patients(name) AS TABLE FROM understood(name) SEMI JOIN patients USING (person);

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

CREATE MACRO others_in(name) AS TABLE
    SELECT person, day, meaning FROM of_patients(name)
    WHERE lowest IS NULL AND NOT is_condition(tags);

-- Many sites write 0 for an amount that they do not know, and no one is given 0 tablets.
CREATE TABLE events AS
SELECT DISTINCT person, day, meaning FROM diagnoses SEMI JOIN patients USING (person)
UNION ALL BY NAME
FROM others_in('source.observations')
UNION ALL BY NAME
FROM others_in('source.measurements')
UNION ALL BY NAME
FROM others_in('source.procedures')
UNION ALL BY NAME
SELECT
    person, day, meaning, positive(value) AS value, positive(supply) AS supply,
    CASE WHEN refills >= 0 AND isfinite(refills) THEN refills END AS refills,
    provider, NULL::DATE AS reversed
FROM of_patients('source.medications') WHERE (value < 0 OR supply < 0) IS NOT TRUE
UNION ALL BY NAME
SELECT person, day, meaning, reading AS value FROM readings WHERE reading IS NOT NULL
UNION ALL BY NAME
SELECT person, day, meaning, coalesce(ended, DATE '9999-12-31') AS ended
FROM of_patients('source.coverage');

-- A negative amount is a claim's reversal. From its day on, it takes back the latest fill of the
-- same drug and amount in the 60 days before. Fills of one day are paired with reversals in turn.
CREATE TABLE reversals AS
SELECT person, meaning, abs(coalesce(nullif(value, 0), supply)) AS amount, day AS reversed
FROM coded('source.medications') WHERE value < 0 OR supply < 0;

UPDATE events SET reversed = paired.reversed
FROM (
    WITH fills AS (
        SELECT events.rowid AS fill, person, meaning, coalesce(value, supply) AS amount, day,
            row_number() OVER (
                PARTITION BY person, meaning, amount, day ORDER BY supply, refills, provider
            ) AS turn
        FROM events SEMI JOIN reversals USING (person, meaning)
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
WHERE events.rowid = fill;
