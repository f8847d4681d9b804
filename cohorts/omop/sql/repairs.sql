-- What one column lacks and another tells, and source values that say nothing.

UPDATE visit_occurrence SET day = ended WHERE day IS NULL;

-- 4216643 is "Patient died", as a visit's discharge.
INSERT INTO death BY NAME
SELECT person, greatest(day, ended) AS day FROM visit_occurrence
WHERE discharged_to = 4216643 AND day IS NOT NULL
    AND person IN (SELECT person FROM person EXCEPT SELECT person FROM death);

-- A visit's source value is often the encounter's own number, and an observation's answer a figure.
-- Neither says what the record is, and each would make a code of every row. But 0 may answer No.
UPDATE visit_occurrence SET code = ''
WHERE code != '' AND (concept IN (FROM listed) OR regexp_matches(code, '\d{3}|^\d+$'));
UPDATE visit_detail SET code = ''
WHERE code != '' AND (concept IN (FROM listed) OR regexp_matches(code, '\d{3}|^\d+$'));
UPDATE observation
SET qualifier_text = CASE WHEN qualifier_text = '0' OR value = 0 THEN 'no' ELSE '' END
WHERE regexp_matches(qualifier_text, '^\PL') OR value = 0 AND qualifier = 0 AND qualifier_text = '';
