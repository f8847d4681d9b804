-- The records of some rows of the cohort, oldest first. Providers and sites are only counted as
-- distinct, so their keys are cut to the 53 bits that a float holds.
SELECT
    * REPLACE (
        row - $start AS row, (provider >> 11)::DOUBLE AS provider, (site >> 11)::DOUBLE AS site
    )
FROM records
WHERE records.row >= $start AND records.row < $stop
ORDER BY records.row, days_ago DESC, day, kind, value;
