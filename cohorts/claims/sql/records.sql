-- The grouped lines and the fills as the tables of records/sql/schema.sql.

CREATE TABLE gathered AS
SELECT
    person, visit, min(day) AS day, min(rank) AS best,
    arg_min(provider, (rank, provider)) AS provider, arg_min(site, (rank, site)) AS site,
    arg_min_null(setting, rank) AS setting, min(unlisted) AS unlisted,
    max(greatest(day, paid_on)) AS received
FROM placed GROUP BY person, visit;

CREATE TABLE visits AS
SELECT
    person, visit, coalesce(began, day) AS day, coalesce(ended, day) AS ended, provider,
    coalesce(hospital.site, gathered.site) AS site, stay AND NOT leads_on AS discharged, received,
    CASE stay WHEN true THEN 'Hospital stay' WHEN false THEN 'ED visit'
        ELSE coalesce(name, unlisted) END AS text
FROM gathered LEFT JOIN hospital USING (person, visit) LEFT JOIN settings USING (setting);

CREATE VIEW encounters AS SELECT * EXCLUDE (text), hash('encounters', text) AS code FROM visits;

CREATE VIEW encounter_parts AS
SELECT person, visit, began AS day, hash('encounter_parts', 'ED visit') AS code
FROM hospital WHERE stay AND from_ed;

-- The first diagnosis of a facility's bill is principal. A clinician's is merely first: it stands in
-- only where there is no such bill, and a stay's bill covers the ED visit that led to it.
CREATE TABLE admitted_eds AS
SELECT ed.visit
FROM (FROM hospital WHERE NOT stay) AS ed
SEMI JOIN (FROM hospital WHERE stay) AS later
    ON later.person = ed.person AND ed.began BETWEEN later.first_billed AND later.began;

-- A list of diagnoses recurs on many lines, so each is taken apart once.
CREATE TABLE diagnosed AS
SELECT DISTINCT
    person, visit, placed.day, first_diagnosis, coalesce(other_diagnoses, '') AS others, maybe_icd9,
    rank = 0 OR rank = best AND visit NOT IN (FROM admitted_eds) AS leads
FROM placed JOIN gathered USING (person, visit);

-- The code type is often wrong, and is asked only about E and V codes, which both versions have.
CREATE TABLE listed AS
SELECT *, hash('diagnoses', text, system) AS code
FROM (
    SELECT list, maybe_icd9, upper(filled(cell, blank())) AS text,
        CASE WHEN text < 'A' OR maybe_icd9 AND text[1] IN ('E', 'V') THEN 'ICD9' ELSE 'ICD10' END
            AS system
    FROM (
        SELECT list, maybe_icd9, unnest(list_filter(string_split(list, '|'), lambda cell: cell != '')) AS cell
        FROM (
            SELECT first_diagnosis AS list, maybe_icd9 FROM diagnosed
            UNION SELECT others, maybe_icd9 FROM diagnosed
        )
    )
)
WHERE text != '';

CREATE TABLE diagnoses AS
SELECT person, visit, day, code, bool_or(principal) AS principal
FROM (
    SELECT person, visit, day, maybe_icd9, first_diagnosis AS list, leads AS principal FROM diagnosed
    UNION ALL SELECT person, visit, day, maybe_icd9, others, false FROM diagnosed
)
JOIN listed USING (list, maybe_icd9)
GROUP BY ALL;

-- A facility and a clinician both bill one procedure. One with no plain date takes its bill's last.
CREATE TABLE performed AS
SELECT person, visit, served AS day, padded(upper(hcpcs), 5) AS text, 'CPT' AS system
FROM placed WHERE hcpcs IS NOT NULL
UNION
SELECT
    person, visit,
    coalesce(CASE WHEN dated_on != '' THEN dated(as_date(dated_on, getvariable('date_order'))) END, last),
    upper(filled(cell, blank())) AS text, 'ICDPROC'
FROM (
    SELECT person, visit, last,
        unnest(string_split(procedures, '|')) AS cell, unnest(string_split(procedure_days, '|')) AS dated_on
    FROM (
        SELECT DISTINCT person, visit, procedures, procedure_days, greatest(day, billed_to) AS last
        FROM placed WHERE procedures IS NOT NULL
    )
)
WHERE cell != '' AND text IS NOT NULL;

CREATE VIEW procedures AS
SELECT person, visit, day, hash('procedures', text, system) AS code FROM performed;

CREATE VIEW medications AS
SELECT person, day, hash('medications', ndc, name) AS code, value, supply, provider FROM fills;

-- Disposition 20 is "expired".
CREATE TABLE deaths AS
SELECT person, coalesce(died, expired) AS day
FROM people
LEFT JOIN (
    SELECT person, max(ended) AS expired FROM facility_claims WHERE disposition = '20' GROUP BY ALL
) USING (person)
WHERE is_dead OR day IS NOT NULL;

CREATE TABLE used AS
SELECT hash(domain, text) AS code, domain, text, 'standard' AS role, 'ActCode' AS system,
    class AS value, name
FROM (SELECT DISTINCT 'encounters' AS domain, text FROM visits UNION SELECT 'encounter_parts', 'ED visit')
LEFT JOIN settings ON name = text
UNION ALL
SELECT DISTINCT code, 'diagnoses', text, 'given', system, text, NULL FROM listed
UNION ALL
SELECT DISTINCT hash('procedures', text, system), 'procedures', text, 'given', system, text, NULL
FROM performed
UNION ALL
SELECT DISTINCT hash('medications', ndc, name), 'medications', ndc, 'given', 'NDC', ndc, name FROM fills
UNION ALL BY NAME
SELECT DISTINCT hash('coverage', text, qualifier) AS code, 'coverage' AS domain, text, qualifier FROM spans;

CREATE VIEW codes AS SELECT code, domain, text, qualifier FROM used;
CREATE VIEW codings AS SELECT code, role, system, value, name FROM used WHERE value IS NOT NULL;
