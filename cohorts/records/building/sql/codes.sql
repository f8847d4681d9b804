-- Each code in one row, with its codings. `meaning` numbers the codes by what they say, so that
-- ties are broken alike however a source orders its rows.
WITH typed AS (
    SELECT code, role, nullif(name, '') AS name,
        CASE WHEN system = 'concept' THEN value::BIGINT END AS concept,
        CASE WHEN system IS DISTINCT FROM 'concept' AND value != '' THEN (value, coalesce(system, ''))
        END AS spelled
    FROM source.codings
), gathered AS (
    SELECT
        code,
        min(concept) FILTER (role = 'standard') AS concept,
        min(concept) FILTER (role = 'given') AS given_concept,
        min(concept) FILTER (role = 'qualifier') AS qualifier_concept,
        list(concept) FILTER (role = 'broader' AND concept IS NOT NULL) AS broader,
        min(name) FILTER (role = 'standard') AS name,
        list_sort(list(DISTINCT name) FILTER (role = 'given' AND name IS NOT NULL)) AS given_names,
        min(name) FILTER (role = 'qualifier') AS qualifier_name,
        list_sort(list(spelled) FILTER (role = 'standard' AND spelled IS NOT NULL)) AS standard,
        list_sort(list(spelled) FILTER (role = 'given' AND spelled IS NOT NULL)) AS given,
        list_sort(list(spelled) FILTER (role = 'qualifier' AND spelled IS NOT NULL)) AS qualifiers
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
    coalesce(name, ''), coalesce(given_names, []), coalesce(qualifier_name, ''),
    coalesce(standard, []), coalesce(given, []), coalesce(qualifiers, [])
FROM source.codes LEFT JOIN gathered USING (code);
