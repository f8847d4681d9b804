-- A batch of the rows of rows.py, with each key as its hash.
SELECT * REPLACE (
    hash(key) AS key,
    [hash(alias) FOR alias IN aliases] AS aliases,
    nullif(hash(person), hash(NULL)) AS person,
    nullif(hash(visit), hash(NULL)) AS visit,
    nullif(hash(target), hash(NULL)) AS target,
    nullif(hash(request), hash(NULL)) AS request,
    nullif(hash(provider), hash(NULL)) AS provider,
    nullif(hash(site), hash(NULL)) AS site,
    coalesce(export, 0) AS export,
    coalesce(file, 0) AS file,
    flag IS TRUE AS flag,
    [struct_update(one, target := nullif(hash(one.target), hash(NULL))) FOR one IN items] AS items
)
FROM read_ndjson(getvariable('batch'), maximum_object_size = getvariable('bytes'), columns = {
    kind: 'TEXT', key: 'TEXT', aliases: 'TEXT[]', serial: 'BIGINT', export: 'INTEGER',
    file: 'INTEGER', line: 'BIGINT', updated: 'TEXT', person: 'TEXT', visit: 'TEXT', target: 'TEXT',
    request: 'TEXT', provider: 'TEXT', site: 'TEXT', day: 'DATE', ended: 'DATE', concept: 'INTEGER',
    qualifier: 'INTEGER', value: 'DOUBLE', supply: 'DOUBLE', refills: 'DOUBLE', flag: 'BOOLEAN',
    texts: 'MAP(TEXT, TEXT)',
    items: 'STRUCT(
        role TEXT, target TEXT, concept INTEGER, qualifier INTEGER, value DOUBLE, unit INTEGER,
        day DATE, rule INTEGER
    )[]'
});
