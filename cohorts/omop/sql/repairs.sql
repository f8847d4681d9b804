-- What one row lacks and another tells.

UPDATE visit_occurrence SET day = ended WHERE day IS NULL;

UPDATE condition_occurrence AS lacking
SET day = coalesce(lacking.day, its.day), person = coalesce(lacking.person, its.person)
FROM (
    SELECT visit, min(person) AS person, min(day) AS day FROM visit_occurrence
    WHERE visit != hash('0')
        AND visit IN (SELECT visit FROM condition_occurrence WHERE day IS NULL OR person IS NULL)
    GROUP BY visit HAVING count(DISTINCT person) = 1
) AS its
WHERE lacking.visit = its.visit AND (lacking.day IS NULL OR lacking.person IS NULL);

-- A death with no date is put at the last visit. 4216643 is "Patient died", as a visit's discharge.
UPDATE death SET day = (SELECT max(day) FROM visit_occurrence WHERE person = death.person)
WHERE day IS NULL;
INSERT INTO death BY NAME
SELECT person, greatest(day, ended) AS day FROM visit_occurrence
WHERE discharged_to = 4216643 AND day IS NOT NULL
    AND person IN (SELECT person FROM person EXCEPT SELECT person FROM death);
