-- The latest version of each resource, with its references followed.

-- A later export wins; within one, a deletion; then the later update; then the later line.
CREATE TABLE repeated AS
SELECT key, serial, person, texts['id'] || coalesce(texts['born'], '') AS who, file, line, (
    export, kind = 'deleted', coalesce(try_cast(updated AS TIMESTAMPTZ), '-infinity')
) AS age, serial = arg_max(serial, (age, serial)) OVER (PARTITION BY key) AS is_latest
FROM versions WHERE key IN (SELECT key FROM versions GROUP BY key HAVING count() > 1);

CREATE VIEW latest AS
FROM versions ANTI JOIN (FROM repeated WHERE NOT is_latest) USING (serial);

CREATE TABLE gone AS SELECT key FROM latest WHERE kind IN ('withdrawn', 'deleted');

-- Only aliases that something refers to are kept. One that two resources share leads to neither.
CREATE TABLE aliases AS
SELECT alias, min(key) AS key
FROM (SELECT key, unnest(aliases) AS alias FROM latest)
WHERE alias IN (
    SELECT unnest([person, visit, target, request, provider, site]) FROM versions
    UNION ALL SELECT unnest(items).target FROM versions
)
GROUP BY alias HAVING min(key) = max(key);
CREATE MACRO followed(reference) AS
    coalesce((SELECT aliases.key FROM aliases WHERE alias = reference), reference);

CREATE TABLE fhir_patients AS
SELECT key, followed(provider) AS provider, flag AS active, texts, items, file, line,
    (export, coalesce(try_cast(updated AS TIMESTAMPTZ), '-infinity')) AS age
FROM latest WHERE kind = 'Patient';

CREATE VIEW patient_items AS
SELECT key, age, role, day, followed(target) AS other
FROM (SELECT key, age, unnest(items, recursive := true) FROM fhir_patients);

-- Either record may tell of a merge. It is undone if the old record is active in a later version.
CREATE TABLE merges AS
WITH RECURSIVE links AS (
    SELECT old, min(survivor) AS survivor
    FROM (
        SELECT key AS old, other AS survivor FROM patient_items
        WHERE role = 'replaced-by' AND other IN (SELECT key FROM fhir_patients)
        UNION ALL
        SELECT other, link.key FROM patient_items AS link
        LEFT JOIN fhir_patients AS old ON old.key = other
        WHERE role = 'replaces' AND (old.active AND old.age > link.age) IS NOT TRUE
    )
    WHERE old != survivor GROUP BY old
), chains AS (
    FROM links
    UNION SELECT chains.old, links.survivor FROM chains JOIN links ON links.old = chains.survivor
)
FROM chains WHERE survivor NOT IN (SELECT old FROM links);
CREATE MACRO survivor_of(patient) AS
    coalesce((SELECT survivor FROM merges WHERE old = patient), patient);

-- The records of a deleted Patient, such as one who has left the Group, go with them.
CREATE VIEW resources AS
FROM (
    SELECT * REPLACE (survivor_of(person) AS person)
    FROM (
        SELECT * REPLACE (
            followed(person) AS person, followed(visit) AS visit, followed(target) AS target,
            followed(request) AS request, followed(provider) AS provider, followed(site) AS site
        )
        FROM latest
    )
) AS found
ANTI JOIN gone ON gone.key = found.person;
CREATE MACRO of_type(name) AS TABLE FROM resources WHERE kind = name;
