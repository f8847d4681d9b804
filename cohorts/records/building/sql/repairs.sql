-- What one row lacks and another tells.

CREATE TABLE telling AS
SELECT visit, min(person) AS person, min(day) AS day FROM source.encounters
WHERE visit IN (SELECT visit FROM source.diagnoses WHERE day IS NULL OR person IS NULL)
GROUP BY visit HAVING count(DISTINCT person) = 1;

CREATE VIEW placed_diagnoses AS
SELECT given.* REPLACE (
    coalesce(given.day, telling.day) AS day, coalesce(given.person, telling.person) AS person
)
FROM source.diagnoses AS given LEFT JOIN telling ON telling.visit = given.visit;

CREATE TABLE dated_deaths AS FROM source.deaths;
UPDATE dated_deaths
SET day = (SELECT max(day) FROM source.encounters WHERE person = dated_deaths.person)
WHERE day IS NULL;
