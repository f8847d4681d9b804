-- The names that records are shown with, under the keys that batch.sql gives.
CREATE TABLE provider_names AS
SELECT (provider >> 11)::DOUBLE AS provider, min(name) AS provider_name
FROM source.providers WHERE provider > 0 GROUP BY ALL;

CREATE TABLE site_names AS
SELECT (site >> 11)::DOUBLE AS site, min(name) AS site_name
FROM source.sites WHERE site > 0 GROUP BY ALL;
