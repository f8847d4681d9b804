-- Eligibility as persons, deaths, memberships and coverage.

-- Warehouses write 1900-01-01 or 9999-12-31 for no date.
CREATE MACRO dated(day) AS CASE WHEN day BETWEEN DATE '1901-01-01' AND DATE '2900-01-01' THEN day END;

-- Spreadsheets drop a code's leading zeros.
CREATE MACRO padded(code, width) AS CASE
    WHEN strlen(code) < width AND try_cast(code AS UBIGINT) IS NOT NULL
    THEN lpad(code, width, '0') ELSE code END;

CREATE MACRO words(text) AS nullif(text, '');

-- A person has a row for each span. The latest that tells a thing is believed.
CREATE MACRO latest(value, day) AS arg_max(value, (coalesce(day, DATE '0001-01-01'), value));

CREATE TABLE people AS
SELECT
    person, min(id) AS id, latest(dated(born), day) AS born, latest(dated(died), day) AS died,
    bool_or(lower(death_flag) IN ('1', '1.0', 'y', 'yes', 't', 'true')) AS is_dead,
    latest(sex, day) AS sex, latest(race, day) AS race, latest(ethnicity, day) AS ethnicity,
    latest(words(concat_ws(' ', words(first_name), words(last_name))), day) AS name,
    latest(words(phone), day) AS phone, latest(words(email), day) AS email,
    latest(words(zip), day) AS zip,
    latest(CASE WHEN address != '' THEN concat_ws(
        ', ', address, words(city), words(concat_ws(' ', words(state), zip))
    ) END, day) AS address
FROM (SELECT *, CASE WHEN zip_code != '' THEN padded(as_id(zip_code), 5) END AS zip FROM eligibility)
WHERE person IS NOT NULL
GROUP BY person;

CREATE VIEW persons AS
SELECT
    person, id, zip AS location, sex, race, ethnicity,
    year(born) AS birth_year, month(born) AS birth_month, day(born) AS birth_day
FROM people;

-- A span that ends before it begins was cancelled. The builder joins the others.
CREATE VIEW spans AS
SELECT
    person, day, dated(ended) AS ended, coalesce(words(payer), payer_type) AS text,
    CASE
        WHEN contains(lower(plan), lower(payer_type)) THEN plan
        WHEN plan = '' THEN payer_type
        ELSE plan || ' (' || payer_type || ')'
    END AS qualifier
FROM eligibility WHERE (dated(eligibility.ended) < day) IS NOT TRUE;

CREATE VIEW memberships AS SELECT person, day, ended FROM spans;

CREATE VIEW coverage AS
SELECT person, day, ended, hash('coverage', text, qualifier) AS code FROM spans
WHERE text != '' OR qualifier != '';
