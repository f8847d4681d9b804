-- A row for each person with asthma in the 12 months that a period looks back on.

-- Paperwork may follow a death by 60 days, and one later visit may be a mistake. Two later
-- visits with diagnoses show that the death is. Of several deaths, the best supported counts.
CREATE TABLE deaths AS
SELECT person, coalesce(min(day) FILTER (later = 0), max(day) FILTER (later = 1)) AS died,
    max(later) > 0 AS contradicted
FROM (
    SELECT death.person, death.day, count(DISTINCT seen.visit) AS later
    FROM death SEMI JOIN patients USING (person)
    LEFT JOIN (FROM diagnoses WHERE visit IS NOT NULL) AS seen
        ON seen.person = death.person AND seen.day > death.day + 60
    GROUP BY ALL
)
GROUP BY person;

CREATE TABLE candidates AS
SELECT DISTINCT person, periods.*, died
FROM (SELECT DISTINCT person, day, year(day) AS its_year FROM diagnoses WHERE asthma)
CROSS JOIN (VALUES (0), (1)) AS later (years)
JOIN periods ON year = its_year + years AND day > since AND day <= index_date
LEFT JOIN deaths USING (person);

-- Within a year, last year's rows have no outcome yet. They must not pass for current patients.
DELETE FROM candidates
WHERE getvariable('only_current') AND NOT followed
    AND person NOT IN (SELECT person FROM candidates WHERE index_date = getvariable('index_date'));

-- A patient who has died is not current: no one will call them, and no outcome will be known.
CREATE TABLE patient_years AS
SELECT
    (row_number() OVER (ORDER BY candidates.year, id) - 1)::INTEGER AS row,
    person, id, candidates.year, since, index_date, location, gender AS sex, race, ethnicity,
    CASE WHEN born_in IS NOT NULL THEN greatest(
        0, candidates.year - born_in - ((month(index_date), day(index_date)) < birthday)::INTEGER
    ) END AS age,
    CASE WHEN followed THEN EXISTS (
        FROM visits
        WHERE visits.person = candidates.person AND (ed OR stay) AND year(began) = candidates.year + 1
            AND CASE getvariable('outcome_diagnosis')
                WHEN 'principal' THEN principal_on ELSE asthma_on END IS NOT NULL
    ) END AS outcome
FROM candidates
JOIN (
    SELECT DISTINCT * EXCLUDE (year, month, day, born),
        coalesce(nullif(year, 0), year(born)) AS born_in,
        (coalesce(nullif(month, 0), month(born), 7), coalesce(nullif(day, 0), day(born), 1)) AS birthday
    FROM person
) USING (person)
WHERE died IS NULL OR died > CASE WHEN followed THEN index_date ELSE getvariable('alive_on') END;
