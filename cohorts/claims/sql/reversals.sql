-- Takes each reversal out of the claims, with the line that it takes back.

-- In `name`, lines that are `alike` agree on all but claim ID, amounts and paid date, and `sign` is
-- that of the amount. Each reversal is paired with one line, a paid one first.
CREATE MACRO undone(name) AS TABLE
WITH ranked AS (
    SELECT entry, person, claim, alike, sign,
        row_number() OVER (PARTITION BY alike, sign < 0 ORDER BY sign DESC, entry) AS turn,
        count() FILTER (sign < 0) OVER (PARTITION BY alike) AS reversals,
        count() FILTER (sign >= 0) OVER (PARTITION BY alike) AS originals
    FROM query_table(name) WHERE alike IN (SELECT alike FROM query_table(name) WHERE sign < 0)
)
SELECT entry, person, claim, sign FROM ranked WHERE turn <= least(reversals, originals);

-- A claim that went to the deductible pays nothing, and its reversal shows in the other amounts.
-- The last digit of a bill type only says which version of the bill this is: 8 is a void.
CREATE VIEW signed_lines AS
SELECT
    rowid AS entry, person, coalesce(claim, hash(rowid)) AS claim,
    CASE WHEN padded(bill, 4) LIKE '0__8' THEN -1
        ELSE sign(coalesce(nullif(paid, 0), nullif(allowed, 0), least(charged, 0))) END AS sign,
    hash(
        person, claim_start, line_start, padded(place, 2), left(ltrim(bill, '0'), 2),
        padded(revenue, 4), hcpcs, provider, site, first_diagnosis, other_diagnoses
    ) AS alike
FROM medical_claim;

CREATE TABLE reversed_lines AS
FROM undone('signed_lines') UNION SELECT entry, person, claim, sign FROM signed_lines WHERE sign < 0;

-- A line that was bundled into another pays nothing either way. It goes with the rest of its claim.
INSERT INTO reversed_lines
SELECT entry, person, claim, sign
FROM signed_lines SEMI JOIN reversed_lines USING (person, claim) ANTI JOIN reversed_lines USING (entry)
QUALIFY max(sign) OVER (PARTITION BY person, claim) = 0;

-- A bill that ends in 7 replaces the original, which a plan may keep under the same claim ID.
INSERT INTO reversed_lines (entry)
SELECT rowid FROM medical_claim
SEMI JOIN (
    FROM medical_claim WHERE padded(bill, 4) LIKE '0__7' AND rowid NOT IN (SELECT entry FROM reversed_lines)
) USING (person, claim)
WHERE padded(bill, 4) LIKE '0__1' AND rowid NOT IN (SELECT entry FROM reversed_lines);

DELETE FROM medical_claim WHERE rowid IN (SELECT entry FROM reversed_lines);

CREATE VIEW signed_fills AS
SELECT
    rowid AS entry, * REPLACE (coalesce(claim, hash(rowid)) AS claim, padded(ndc, 11) AS ndc),
    CASE WHEN least(paid, allowed, quantity, supply) < 0 THEN -1
        ELSE sign(greatest(paid, allowed, copayment, coinsurance, deductible, 0)) END AS sign,
    hash(person, day, padded(ndc, 11), abs(quantity), abs(supply)) AS alike
FROM pharmacy_claim;

CREATE TABLE reversed_fills AS FROM undone('signed_fills');

-- Denied care was still given, but a pharmacy hands over nothing that is denied. A fill for which
-- nothing was paid is denied if nothing was allowed either, or if it went through on another try.
CREATE TABLE denied_fills AS
SELECT entry FROM signed_fills ANTI JOIN reversed_fills USING (entry)
WHERE sign = 0 AND paid = 0 AND EXISTS (FROM pharmacy_claim WHERE paid > 0)
    AND (allowed = 0 OR alike IN (SELECT alike FROM signed_fills WHERE sign > 0));

-- A reversal that is dated later than its fill stays, as a negative amount for the builder to pair.
CREATE TABLE fills AS
SELECT DISTINCT
    person, claim, line, day, coalesce(ndc, '') AS ndc, name, provider,
    CASE WHEN sign < 0 THEN -coalesce(nullif(abs(quantity), 0), nullif(abs(supply), 0), 1)
        ELSE quantity END AS value,
    supply
FROM signed_fills ANTI JOIN reversed_fills USING (entry) ANTI JOIN denied_fills USING (entry);
