-- The CDM's records as they would be billed. Amounts are invented, and no NPI is a real one.

CREATE MACRO one_in(n, key, salt) AS hash(key, salt) % n = 0;
CREATE MACRO npi(number) AS 9000000000 + number;

-- The export is made a quarter after the last visit, as that visit's claim is paid.
SET VARIABLE last_day = (SELECT max(visit_start_date) FROM visit_occurrence);
CREATE MACRO paid_on(day, key) AS least(
    day + CASE WHEN day = getvariable('last_day') THEN 92 ELSE 7 + hash(key) % 50 END::INTEGER,
    greatest(day, getvariable('today'))
);

CREATE VIEW eligibility AS
SELECT
    person_id, person_id AS member_id,
    CASE gender_concept_id WHEN 8532 THEN 'female' ELSE 'male' END AS gender,
    CASE race_concept_id
        WHEN 8527 THEN 'white' WHEN 8516 THEN 'black or african american' WHEN 8515 THEN 'asian'
        WHEN 8657 THEN 'american indian or alaska native'
        WHEN 8557 THEN 'native hawaiian or other pacific islander' ELSE 'unknown'
    END AS race,
    CASE ethnicity_concept_id WHEN 38003563 THEN 'hispanic' ELSE 'not hispanic' END AS ethnicity,
    make_date(year_of_birth, month_of_birth, day_of_birth) AS birth_date,
    death_date, (death_date IS NOT NULL)::INTEGER AS death_flag,
    payer_plan_period_start_date AS enrollment_start_date,
    payer_plan_period_end_date AS enrollment_end_date,
    payer_source_value AS payer, lower(replace(payer_source_value, 'Demo ', '')) AS payer_type,
    NULL AS plan, split_part(name, ' ', 1) AS first_name, regexp_replace(name, '^\S+ ', '') AS last_name,
    '1 Demo Street' AS address, 'Demo City' AS city, NULL AS state, zip AS zip_code, phone
FROM payer_plan_period JOIN person USING (person_id) JOIN patient_details USING (person_id)
JOIN location USING (location_id) LEFT JOIN death USING (person_id)
ORDER BY person_id, enrollment_start_date;

-- A procedure is billed with the first visit of its day.
CREATE TABLE visits AS
SELECT
    visit_occurrence_id AS visit, person_id, visit_start_date AS day, visit_end_date AS ended,
    CASE visit_concept_id WHEN 9203 THEN 'ed' WHEN 9201 THEN 'stay' WHEN 8782 THEN 'urgent'
        WHEN 5083 THEN 'telehealth' ELSE 'clinic' END AS setting,
    provider_id, care_site_id, diagnoses,
    CASE WHEN visit = min(visit) OVER (PARTITION BY person_id, day) THEN done END AS done,
    min(day) FILTER (setting = 'stay') OVER (
        PARTITION BY person_id ORDER BY day, setting = 'stay', visit
        ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
    ) <= ended + (setting = 'stay')::INTEGER AS leads_on
FROM visit_occurrence
LEFT JOIN (
    SELECT visit_occurrence_id, list(
        replace(condition_source_value, '.', '') ORDER BY condition_status_concept_id, condition_source_value
    ) AS diagnoses
    FROM condition_occurrence GROUP BY ALL
) USING (visit_occurrence_id)
LEFT JOIN (
    SELECT person_id, day AS visit_start_date, list(code ORDER BY code) AS done
    FROM (
        SELECT person_id, procedure_date AS day, procedure_source_value AS code FROM procedure_occurrence
        UNION ALL SELECT person_id, drug_exposure_start_date, '90686'
        FROM drug_exposure WHERE drug_concept_id = getvariable('flu_shot')
    )
    GROUP BY ALL
) USING (person_id, visit_start_date);

-- The bills that a visit in each setting brings, for one visit in `rarity`. A line is a revenue
-- code and a procedure code. The `main` bill also has the procedures, and the diagnoses in order.
CREATE TABLE bills AS
SELECT row_number() OVER () AS bill, * FROM (VALUES
    ('clinic', true, 1, NULL, '11', [':99213', ':36415']),
    ('clinic', false, 4, NULL, '81', [':85025', ':80053']),
    ('urgent', true, 1, NULL, '20', [':99203']),
    ('telehealth', true, 1, NULL, '02', [':99212']),
    ('ed', true, 1, '131', NULL, ['0450:99284', '0250:', '0300:85025']),
    ('ed', false, 1, NULL, '23', [':99284']),
    ('stay', true, 1, '111', NULL, ['0120:', '0250:', '0300:', '0410:']),
    ('stay', false, 1, NULL, '21', [':99222'])
) AS listed (setting, main, rarity, bill_type, place, lines);

-- Some claims are first paid with asthma put first, and reversed. Some are first denied.
CREATE TABLE versions AS FROM (VALUES
    ('', 1, 1, false), ('A', 40, 1, true), ('AR', 40, -1, true), ('D', 33, 0, false)
) AS listed (suffix, rarity, sign, is_wrong);

CREATE VIEW medical_claim AS
SELECT
    'M' || visit || '-' || bill || suffix AS claim_id, line_number AS claim_line_number,
    CASE WHEN bill_type IS NULL THEN 'professional' ELSE 'institutional' END AS claim_type,
    person_id, person_id AS member_id, day AS claim_start_date,
    CASE WHEN main THEN ended ELSE day END AS claim_end_date,
    CASE WHEN bill_type IS NULL THEN day END AS claim_line_start_date,
    CASE WHEN bill_type IS NULL THEN day END AS claim_line_end_date,
    CASE WHEN bill_type = '111' THEN day END AS admission_date,
    CASE WHEN bill_type = '111' THEN ended END AS discharge_date,
    CASE WHEN bill_type IS NULL THEN NULL WHEN leads_on IS NOT TRUE THEN '01'
        WHEN setting = 'ed' THEN '09' ELSE '02' END AS discharge_disposition_code,
    place AS place_of_service_code, bill_type AS bill_type_code,
    CASE WHEN bill_type = '111' THEN '202' END AS drg_code,
    CASE WHEN bill_type IS NOT NULL THEN coalesce(nullif(split_part(line, ':', 1), ''), '0410') END
        AS revenue_center_code,
    1 AS service_unit_quantity, nullif(split_part(line, ':', 2), '') AS hcpcs_code,
    npi(CASE WHEN place = '81' THEN 0 ELSE 1000 + provider_id END) AS rendering_npi,
    npi(CASE WHEN place = '81' THEN 0 ELSE care_site_id END) AS billing_npi,
    CASE WHEN bill_type IS NOT NULL THEN npi(care_site_id) END AS facility_npi,
    paid_on(day, visit) AS paid_date,
    sign * 0.8 * price AS paid_amount, sign * price AS allowed_amount,
    CASE WHEN sign < 0 THEN -2 ELSE 2 END * price AS charge_amount,
    'icd-10-cm' AS diagnosis_code_type,
    CASE WHEN is_wrong THEN list_prepend('J4551', diagnoses) WHEN main THEN diagnoses
        ELSE list_reverse(diagnoses) END AS diagnoses
FROM (
    SELECT *, unnest(billed) AS line, generate_subscripts(billed, 1) AS line_number,
        (20 + hash(visit, bill) % 200)::INTEGER AS price
    FROM (
        SELECT *, list_concat(lines, CASE WHEN main THEN [':' || code FOR code IN done] END) AS billed
        FROM visits JOIN bills USING (setting) CROSS JOIN versions
        WHERE one_in(bills.rarity, visit, 'bill') AND one_in(versions.rarity, visit, bill)
    )
);

CREATE VIEW pharmacy_claim AS
SELECT
    'P' || fill || suffix AS claim_id, 1 AS claim_line_number, person_id, person_id AS member_id,
    npi(1000 + provider_id) AS prescribing_provider_npi, drug_exposure_start_date AS dispensing_date,
    coalesce(ndc, '00000' || lpad((drug_concept_id % 1000)::TEXT, 4, '0') || '01') AS ndc_code,
    quantity, days_supply, refills, dispensing_date AS paid_date,
    sign * 12.5 AS paid_amount, sign * 17.5 AS allowed_amount
FROM (SELECT row_number() OVER () AS fill, * FROM drug_exposure)
LEFT JOIN ndcs USING (drug_concept_id) CROSS JOIN versions
WHERE drug_concept_id != getvariable('flu_shot') AND one_in(rarity, fill, 'fill');
