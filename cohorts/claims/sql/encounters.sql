-- Groups the lines of medical claims into encounters. The lists of codes here are model-labelled.

-- The settings of all other care, best first: a day has the best that any of its lines has.
-- `places` are places of service, and `bills` the first two digits of bill types.
CREATE TABLE settings AS
SELECT row_number() OVER () AS setting, * FROM (VALUES
    ('Hospital stay', 'IMP', '', ''),
    ('ED visit', 'EMER', '', ''),
    ('Urgent care', 'AMB', '20', ''),
    ('Office or clinic visit', 'AMB', '03|05|07|11|17|18|26|49|50|53|57|58|62|65|71|72', '7.'),
    ('Outpatient visit', 'AMB', '06|08|19|22|24|25|52', '13|83|84|85'),
    ('Telehealth', 'VR', '02|10', ''),
    ('Care on a ward, with no facility bill', 'HH', '21|51|61', ''),
    ('Nursing or residential care', 'HH', '13|14|31|32|33|54|55|56', '18|2.|4.|6.|86'),
    ('Hospice care', 'HH', '34', '81|82'),
    ('Care at home', 'HH', '04|12|16', '3.'),
    ('Other care', 'HH', '01|09|15|27|60', ''),
    ('Ambulance', 'HH', '41|42', ''),
    ('Laboratory', 'HH', '81', '14')
) AS listed (name, class, places, bills);

CREATE MACRO setting_named(text) AS (SELECT setting FROM settings WHERE name = text);

-- Each way of billing is judged once. Place of service 21 never starts a stay.
CREATE MACRO billing_key(form, place, bill, revenue, drg) AS hash(form, place, bill, revenue, drg);
CREATE TABLE billings AS
WITH spelled AS (
    SELECT
        billing_key(form, place, bill, revenue, drg) AS billing,
        padded(place, 2) AS place, left(ltrim(bill, '0'), 2) AS kind, padded(revenue, 4) AS center,
        regexp_full_match(drg, '0*[1-9]\d{0,2}([-.]?[1-4])?') AND drg NOT IN ('998', '999', '9999')
            AS has_drg,
        form ILIKE 'i%' OR form NOT ILIKE 'p%' AND (kind != '' OR center != '0000') IS TRUE
            AS institutional
    FROM (SELECT DISTINCT form, place, bill, revenue, drg FROM medical_claim)
), judged AS (
    SELECT *, CASE
        WHEN center IN ('0456', '0516', '0526') THEN setting_named('Urgent care')
        WHEN institutional AND kind != ''
        THEN (SELECT min(setting) FROM settings WHERE regexp_full_match(kind, bills))
        ELSE (SELECT min(setting) FROM settings WHERE regexp_full_match(spelled.place, places))
    END AS setting
    FROM spelled
)
SELECT
    billing, institutional, setting,
    CASE WHEN setting IS NULL THEN coalesce(
        CASE WHEN institutional THEN 'bill type ' || nullif(kind, '') || 'x' END,
        'place of service ' || place, 'no bill type or place of service'
    ) END AS unlisted,
    institutional AND (
        kind IN ('11', '12') OR has_drg AND NOT regexp_matches(coalesce(kind, ''), '^([2-7]|18|8[126])')
    ) IS TRUE AS stay,
    (center IN ('0450', '0451', '0452', '0459', '0981') OR NOT institutional AND place = '23')
        IS TRUE AS ed
FROM judged;

-- `evaluates` marks a clinician's own visit, as opposed to a test that another read.
CREATE VIEW lines AS
SELECT
    person, coalesce(claim, hash(medical_claim.rowid)) AS claim, institutional, stay, unlisted,
    ed OR (hcpcs BETWEEN '99281' AND '99285' OR hcpcs BETWEEN 'G0380' AND 'G0384') IS TRUE AS ed,
    (hcpcs BETWEEN '99201' AND '99499') IS TRUE AS evaluates,
    coalesce(setting, CASE WHEN place IS NULL AND hcpcs BETWEEN '99201' AND '99215'
        THEN setting_named('Office or clinic visit') END) AS setting,
    coalesce(dated(line_start), dated(claim_start), dated(admitted)) AS day,
    least(dated(claim_start), dated(line_start)) AS billed_from,
    greatest(dated(claim_end), dated(line_end)) AS billed_to,
    dated(admitted) AS admitted, dated(discharged) AS discharged,
    dated(paid_on) AS paid_on, disposition, provider, site, hcpcs,
    version, first_diagnosis, other_diagnoses, procedures, procedure_days
FROM medical_claim JOIN billings ON billing = billing_key(form, place, bill, revenue, drg);

-- A claim's own dates and codes may be on only some of its lines.
CREATE TABLE stay_claims AS
SELECT
    person, claim, coalesce(min(admitted), min(day)) AS began,
    greatest(began, coalesce(max(discharged), max(billed_to), max(day))) AS ended,
    least(began, min(billed_from)) AS first_billed, greatest(began, min(billed_from)) AS billed_on,
    min(site) AS site, bool_or(ed) AS ed, padded(max(disposition), 2) AS disposition
FROM lines WHERE institutional AND claim IN (SELECT claim FROM lines WHERE stay)
GROUP BY person, claim HAVING bool_or(stay);

-- A facility's bill may cover a month, of which an ED visit takes two days at most.
CREATE TABLE ed_claims AS
SELECT
    person, claim, CASE WHEN admitted BETWEEN day - 2 AND day THEN admitted ELSE day END AS began,
    max(greatest(day, least(coalesce(discharged, billed_to, day), day + 2))) AS ended,
    min(site) AS site, padded(max(disposition), 2) AS disposition
FROM lines ANTI JOIN stay_claims USING (person, claim) WHERE institutional AND ed
GROUP BY ALL;

-- Bills of one facility are one encounter if they overlap, or if a stay goes on the next day
-- after disposition 30, "still a patient".
CREATE TABLE facility_claims AS
WITH compared AS (
    SELECT *, coalesce(
        began <= max(ended + (stay AND disposition = '30' IS TRUE)::INTEGER) OVER earlier, false
    ) AS continues
    FROM (SELECT *, true AS stay FROM stay_claims UNION ALL BY NAME SELECT *, false AS stay FROM ed_claims)
    WINDOW earlier AS (
        PARTITION BY person, stay, site ORDER BY began, ended, claim
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
)
SELECT *, hash(
    person, stay, site,
    max(began) FILTER (NOT continues) OVER (PARTITION BY person, stay, site ORDER BY began)
) AS visit
FROM compared;

-- These dispositions lead on to more hospital care: a transfer, an admission, or the next bill.
CREATE MACRO leads_on(disposition) AS disposition IN ('02', '05', '09', '30', '43', '66', '82');

CREATE TABLE hospital AS
SELECT
    person, visit, stay, min(began) AS began, max(ended) AS ended, min(site) AS site,
    arg_min(ed, (began, NOT ed)) AS from_ed, min(first_billed) AS first_billed,
    leads_on(arg_max_null(disposition, (ended, disposition IS NOT NULL, disposition))) AS leads_on
FROM facility_claims GROUP BY person, visit, stay;

CREATE MACRO days_from(first, last) AS
    unnest(generate_series(first, least(last, first + 366), INTERVAL 1 DAY))::DATE;

-- A clinician's ED line starts a visit, unless a facility's bill covers its day.
INSERT INTO hospital BY NAME
SELECT person, hash(person, 'ED', day) AS visit, false AS stay, day AS began, day AS ended,
    min(site) AS site, true AS leads_on
FROM (FROM lines WHERE ed AND NOT institutional)
ANTI JOIN (SELECT person, days_from(began + stay::INTEGER, ended) AS day FROM hospital)
    USING (person, day)
GROUP BY person, day;

CREATE TABLE hospital_days AS
SELECT person, day, arg_max(visit, (began, NOT stay, visit)) AS visit
FROM (SELECT *, days_from(began, ended) AS day FROM hospital) GROUP BY ALL;

-- An ED visit that did not end in going home runs on to a stay that begins the next day.
UPDATE hospital SET ended = ended + 1
WHERE NOT stay AND leads_on AND (person, ended + 1) IN (SELECT (person, began) FROM hospital WHERE stay);

-- Each line with its encounter. A facility's line stays with its own bill, a clinician's joins the
-- hospital visit under way, and the rest of a person's day is one visit. The lines of least `rank`
-- speak for the encounter. A setting that is not listed ranks just after the clinics.
CREATE TABLE placed AS
SELECT
    lines.person, coalesce(billed_on, lines.day) AS day,
    coalesce(stays.visit, eds.visit, CASE WHEN NOT institutional THEN under_way.visit END)
        AS hospital_visit,
    coalesce(hospital_visit, hash(lines.person, lines.day)) AS visit,
    CASE
        WHEN hospital_visit IS NULL THEN 2 * coalesce(2 * setting, 13) + (NOT evaluates)::INTEGER
        WHEN institutional THEN 0
        ELSE 1 + 2 * (NOT lines.ed)::INTEGER + (NOT evaluates)::INTEGER
    END::UTINYINT AS rank,
    setting, unlisted, provider, lines.site, paid_on, lines.day AS served, billed_to,
    hcpcs, first_diagnosis, other_diagnoses, procedures, procedure_days,
    CASE WHEN contains(version, '9') THEN true WHEN version ILIKE '%10%cm' THEN false
        ELSE lines.day < DATE '2015-10-01' END AS maybe_icd9
FROM lines
LEFT JOIN (SELECT person, claim, visit, billed_on FROM facility_claims WHERE stay) AS stays
    USING (person, claim)
LEFT JOIN (
    SELECT DISTINCT person, claim, visit, days_from(began, ended) AS day
    FROM facility_claims WHERE NOT stay
) AS eds ON eds.person = lines.person AND eds.claim = lines.claim AND eds.day = lines.day
LEFT JOIN hospital_days AS under_way ON under_way.person = lines.person AND under_way.day = lines.day;
