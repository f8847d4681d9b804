-- Each code in one row, with its codings. `meaning` numbers the codes by what they say, so that
-- ties are broken alike however a source orders its rows.
WITH typed AS (
    SELECT code, role, nullif(name, '') AS name,
        CASE WHEN system = 'concept' THEN value::BIGINT END AS concept,
        CASE WHEN system IS DISTINCT FROM 'concept' THEN nullif(value, '') END AS spelled
    FROM source.codings
), gathered AS (
    SELECT
        code,
        min(concept) FILTER (role = 'standard') AS concept,
        min(concept) FILTER (role = 'given') AS given_concept,
        min(concept) FILTER (role = 'qualifier') AS qualifier_concept,
        list(concept) FILTER (role = 'broader' AND concept IS NOT NULL) AS broader,
        min(name) FILTER (role = 'standard') AS name,
        min(name) FILTER (role = 'given') AS given_name,
        min(name) FILTER (role = 'qualifier') AS qualifier_name,
        list_sort(list(spelled) FILTER (role = 'standard' AND spelled IS NOT NULL)) AS standard,
        list_sort(list(spelled) FILTER (role = 'given' AND spelled IS NOT NULL)) AS given
    FROM typed GROUP BY code
)
SELECT
    code,
    row_number() OVER (
        ORDER BY list_position($domains, domain), concept, coalesce(given_concept, 0), text,
            coalesce(qualifier_concept, 0), qualifier, code
    ),
    domain, coalesce(text, ''), coalesce(qualifier, ''),
    concept, coalesce(given_concept, 0), coalesce(qualifier_concept, 0), coalesce(broader, []),
    coalesce(name, ''), coalesce(given_name, ''), coalesce(qualifier_name, ''),
    coalesce(standard, []), coalesce(given, [])
FROM source.codes LEFT JOIN gathered USING (code);
