-- A row for each person with the condition in the 12 months that a period looks back on.

-- Paperwork may follow a death by 60 days, and one later visit may be a mistake. Two later
-- visits with diagnoses show that the death is. Of several deaths, the best supported counts.
CREATE TABLE deaths AS
SELECT person, coalesce(min(day) FILTER (later = 0), max(day) FILTER (later = 1)) AS died,
    max(later) > 0 AS contradicted
FROM (
    SELECT death.person, death.day, count(DISTINCT seen.visit) AS later
    FROM dated_deaths AS death
    LEFT JOIN (FROM diagnoses WHERE visit IS NOT NULL) AS seen
        ON seen.person = death.person AND seen.day > death.day + 60
    GROUP BY ALL
)
GROUP BY person;

CREATE TABLE candidates AS
SELECT DISTINCT person, periods.*, died
FROM (SELECT DISTINCT person, day, year(day) AS its_year FROM diagnoses WHERE of_condition)
CROSS JOIN (VALUES (0), (1)) AS later (years)
JOIN periods ON year = its_year + years AND day > since AND day <= index_date
LEFT JOIN deaths USING (person);

-- A person's memberships are one, across any break of up to 45 days.
CREATE TABLE members AS
WITH spans AS (
    SELECT person, day, coalesce(ended, DATE '9999-12-31') AS ended
    FROM source.memberships WHERE day IS NOT NULL
), compared AS (
    SELECT *, coalesce(day - max(ended) OVER earlier - 1 <= 45, false) AS continues FROM spans
    WINDOW earlier AS (
        PARTITION BY person ORDER BY day, ended ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
)
SELECT person, joined, max(ended) AS ended
FROM (
    SELECT *, max(day) FILTER (NOT continues) OVER (PARTITION BY person ORDER BY day) AS joined
    FROM compared
)
GROUP BY ALL;

CREATE MACRO is_unseen(who, first_day, last_day) AS EXISTS (FROM members) AND NOT EXISTS (
    FROM members WHERE members.person = who AND joined <= first_day AND ended >= last_day
);

-- A leaver's outcome is unknown even if it was poor. To keep only those would raise the rate.
CREATE TABLE lost AS
SELECT person, year FROM candidates
WHERE followed AND coalesce(died > index_date, true) AND is_unseen(
    candidates.person, make_date(year + 1, 1, 1), least(make_date(year + 1, 12, 31), died)
);
UPDATE candidates SET followed = false WHERE (person, year) IN (SELECT (person, year) FROM lost);

-- Whoever has left since the index date is not current either, unless someone chose that date.
-- A day on which nearly everyone's membership ends is only the day that the file was cut. It may
-- be as long before the index date as a break may last.
SET VARIABLE member_on = (
    SELECT greatest(
        getvariable('index_date') - 45,
        least(greatest(getvariable('index_date'), getvariable('known_on')), min(ended))
    )
    FROM (
        SELECT ended, count() AS ending, sum(count()) OVER (ORDER BY ended DESC) AS remaining
        FROM members GROUP BY ended
    )
    WHERE ending = remaining OR ending >= greatest(20, 0.9 * remaining)
);

-- In a table, a row with no outcome is a current patient's. So a leaver keeps no such row, and
-- nor does anyone whom the plan lost for a time and who is not current.
CREATE TABLE leavers AS
SELECT person, year, index_date = getvariable('index_date') AS is_latest FROM candidates
WHERE NOT followed AND coalesce(died > getvariable('alive_on'), true) AND (
    is_unseen(candidates.person, getvariable('member_on'), getvariable('member_on'))
    OR (person, year) IN (SELECT (person, year) FROM lost)
        AND person NOT IN (SELECT person FROM candidates WHERE index_date = getvariable('index_date'))
);
DELETE FROM candidates WHERE (person, year) IN (SELECT (person, year) FROM leavers);

-- Within a year, last year's rows have no outcome yet. They must not pass for current patients.
DELETE FROM candidates
WHERE getvariable('only_current') AND NOT followed
    AND person NOT IN (SELECT person FROM candidates WHERE index_date = getvariable('index_date'));

-- A patient who has died is not current: no one will call them, and no outcome will be known.
CREATE TABLE patient_years AS
SELECT
    (row_number() OVER (ORDER BY candidates.year, id) - 1)::INTEGER AS row,
    person, id, candidates.year, since, index_date, location, sex, race, ethnicity,
    CASE WHEN birth_year IS NOT NULL THEN greatest(
        0, candidates.year - birth_year - ((month(index_date), day(index_date)) < birthday)::INTEGER
    ) END AS age,
    CASE WHEN followed THEN is_poor IS TRUE END AS outcome
FROM candidates
LEFT JOIN (
    SELECT DISTINCT person, year(began) - 1 AS year, true AS is_poor FROM visits
    WHERE (ed OR stay) AND CASE getvariable('outcome_diagnosis')
        WHEN 'principal' THEN principal_on ELSE diagnosed_on END IS NOT NULL
) USING (person, year)
JOIN (
    SELECT DISTINCT *, (coalesce(birth_month, 7), coalesce(birth_day, 1)) AS birthday
    FROM source.persons
) USING (person)
WHERE died IS NULL OR died > CASE WHEN followed THEN index_date ELSE getvariable('alive_on') END;
