-- Encounters, their parts, and their diagnoses.

CREATE TABLE fhir_encounters AS
SELECT key, person, target AS parent, day, ended, concept, provider, site, flag AS is_vague, setting,
    setting = 'EMER' AS ed, coalesce(setting IN ('IMP', 'ACUTE', 'NONAC'), false) AS stay
FROM of_type('Encounter') LEFT JOIN concepts USING (concept);

-- The end of its month or year must not pass for the end of the export.
UPDATE fhir_encounters SET day = last_day, ended = NULL
FROM (SELECT max(day) AS last_day FROM fhir_encounters WHERE NOT is_vague)
WHERE is_vague AND day > last_day AND year(day) = year(last_day);

CREATE VIEW encounter_items AS
SELECT key, role, followed(target) AS target, concept, day, rule
FROM (SELECT key, unnest(items, recursive := true) FROM latest WHERE kind = 'Encounter');

-- Each encounter that is `partOf` another, with the outermost one.
CREATE TABLE nested AS
WITH RECURSIVE links AS (
    SELECT part.key, whole.key AS root
    FROM fhir_encounters AS part
    JOIN fhir_encounters AS whole ON whole.key = part.parent AND whole.person = part.person
), chains AS (
    FROM links UNION SELECT chains.key, links.root FROM chains JOIN links ON links.key = chains.root
)
SELECT part.*, root, whole.day AS root_day, whole.ended AS root_ended, whole.stay AS root_stay,
    -- Some sites class an admission by how it began. It outlasts its time in the ED or on a ward.
    whole.setting IS DISTINCT FROM 'OBSENC' AND whole.ended - whole.day BETWEEN 1 AND 90 AND (
        part.ed AND abs(part.day - whole.day) <= 1 AND whole.ended > part.ended
        OR part.stay AND whole.ended >= part.ended
    ) AS shows_stay
FROM chains
JOIN fhir_encounters AS part USING (key)
JOIN fhir_encounters AS whole ON whole.key = root
WHERE root NOT IN (SELECT key FROM links);

-- A part on another day is a visit of its own, unless it falls within a stay.
CREATE TABLE parts AS
FROM nested
WHERE day IS NULL OR day = root_day OR day BETWEEN root_day AND coalesce(root_ended, day)
    AND (root_stay OR root IN (SELECT root FROM nested WHERE shows_stay));

CREATE TABLE placed AS
SELECT own.key, own.person, coalesce(root, own.key) AS visit, own.ed,
    coalesce(own.day, root_day) AS day, greatest(own.day, own.ended, root_day) AS ended
FROM fhir_encounters AS own LEFT JOIN parts USING (key);

CREATE TABLE fhir_conditions AS
SELECT key, person, visit AS encounter, day, concept, flag AS is_problem FROM of_type('Condition');

CREATE TABLE listed AS
SELECT key AS encounter, target, concept, rule FROM encounter_items AS item
ANTI JOIN gone ON gone.key = item.target
WHERE role = 'diagnosis';

-- A diagnosis is dated within its encounter, however late it was coded. A listed problem counts on
-- the day that it was recorded, and at each encounter that lists it.
CREATE TABLE fhir_diagnoses AS
WITH found AS (
    SELECT person, listed.encounter, coalesce(own.concept, listed.concept) AS concept, rule,
        CASE WHEN NOT is_problem THEN day END AS recorded, false AS keeps_day
    FROM listed LEFT JOIN fhir_conditions AS own ON own.key = target
    UNION ALL
    SELECT person, encounter, concept, NULL, day, is_problem
    FROM fhir_conditions AS own
    ANTI JOIN (FROM listed JOIN placed ON placed.key = encounter) AS listing
        ON target = own.key AND NOT is_problem AND coalesce(
            listing.encounter = own.encounter, listing.day <= own.day, true
        )
    WHERE CASE WHEN is_problem THEN day IS NOT NULL OR encounter IN (SELECT key FROM placed)
        ELSE encounter IS NULL OR encounter NOT IN (FROM gone) END
)
SELECT
    coalesce(found.person, placed.person) AS person, concept, coalesce(visit, encounter) AS visit,
    CASE
        WHEN placed.day IS NULL OR keeps_day THEN coalesce(recorded, placed.day)
        ELSE least(greatest(recorded, placed.day), ended)
    END AS day,
    -- The best rule that a visit can meet marks its principal diagnosis. Its time in the ED has one
    -- too, but a surgery or a spell in intensive care only if the visit itself has none.
    CASE WHEN rule IS NOT NULL AND (encounter != visit, rule) = min((encounter != visit, rule))
        FILTER (rule IS NOT NULL) OVER (PARTITION BY CASE WHEN ed THEN encounter ELSE visit END)
    THEN rule END AS rule
FROM found LEFT JOIN placed ON placed.key = encounter;
