-- The records of some rows of the cohort, oldest first. Things that are only counted as distinct
-- come as hashes, cut to the 53 bits that a float holds.
SELECT
    records.row - $start AS row, year || ' ' || id AS key, day, days_ago::INTEGER AS days_ago,
    in_year, records.tags, value, refills, supply, title,
    coalesce(nullif(provider.name, ''), 'Provider ' || records.provider) AS provider_name,
    coalesce(nullif(care_site.name, ''), 'Site ' || records.site) AS site_name,
    CASE WHEN records.provider IS NOT NULL THEN hash(records.provider) >> 11 END::DOUBLE AS provider,
    CASE WHEN records.site IS NOT NULL THEN hash(records.site) >> 11 END::DOUBLE AS site,
    (hash(identity) >> 11)::DOUBLE AS item
FROM records
JOIN patient_years USING (row)
JOIN meanings USING (meaning)
LEFT JOIN (SELECT provider, min(name) AS name FROM provider GROUP BY ALL) AS provider
    ON provider.provider = records.provider
LEFT JOIN (SELECT site, min(name) AS name FROM care_site GROUP BY ALL) AS care_site
    ON care_site.site = records.site
WHERE records.row >= $start AND records.row < $stop
ORDER BY records.row, days_ago DESC, day, meaning, value;
