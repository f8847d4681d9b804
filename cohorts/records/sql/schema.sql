-- The records of any source. A reader makes tables or views of these names. A table that it leaves
-- out is empty, and a column that it leaves out is NULL.
--
-- A UBIGINT is a key: DuckDB's hash() of the source's own ID, or NULL if there is none. A `visit` is
-- the key of an encounter, and a `code` that of a row of `codes`. A DATE is the site's local day.
-- Rows with no day or no known person belong here too: they are counted, and then left out. Rows
-- that the source itself withdraws, such as a cancelled order, do not.
--
-- Every record has its person. Only the extract's end, its gaps and the trust in its principal
-- diagnoses are judged from everyone at once; all else can be worked out for a batch of persons.

-- `id` is the one that staff know the patient by. schema.py lists the groups of sex, race and
-- ethnicity. `location` finds the person's row of area measures. `provider` is their own clinician.
CREATE TABLE persons (
    person UBIGINT, id TEXT, fhir_id TEXT, birth_year BIGINT, birth_month BIGINT, birth_day BIGINT,
    sex TEXT, race TEXT, ethnicity TEXT, location TEXT, provider UBIGINT
);

-- The FHIR ID of an earlier record that has been merged into this person.
CREATE TABLE merged_records (person UBIGINT, fhir_id TEXT);

-- A death with no day is put at the last encounter.
CREATE TABLE deaths (person UBIGINT, day DATE);

-- The code tells the setting. `day` is the start, or failing that the end. An ED visit and the
-- stay that follows it may be two rows, and so may transfers: they are joined into one episode.
-- `discharged` says that a stay ended with no transfer, so that the next stay is another episode.
-- `received` is when the last of its records arrived. A source gives it if they come late, as claims
-- do. Then the extract is complete only up to a run-out before the latest.
CREATE TABLE encounters (
    person UBIGINT, day DATE, code UBIGINT, visit UBIGINT, ended DATE, provider UBIGINT, site UBIGINT,
    discharged BOOLEAN, received DATE
);

-- A part of an encounter with a setting of its own, such as its time in the ED.
CREATE TABLE encounter_parts (person UBIGINT, day DATE, code UBIGINT, visit UBIGINT, part UBIGINT);

-- Coded events. A diagnosis names its encounter, or a part of it, or neither.
CREATE TABLE diagnoses (
    person UBIGINT, day DATE, code UBIGINT, visit UBIGINT, part UBIGINT, principal BOOLEAN
);

-- An order, a fill or a dose. `value` is its quantity, and `supply` its days. A negative one is a
-- reversal, which takes back an earlier fill.
CREATE TABLE medications (
    person UBIGINT, day DATE, code UBIGINT,
    value DOUBLE, supply DOUBLE, refills DOUBLE, provider UBIGINT
);

CREATE TABLE procedures (person UBIGINT, day DATE, code UBIGINT, visit UBIGINT);

-- Vital signs and results; and all else that was noted, such as smoking. A reading is recognized in
-- either. `unit` is a code.
CREATE TABLE measurements (
    person UBIGINT, day DATE, code UBIGINT, visit UBIGINT, value DOUBLE, unit UBIGINT
);
CREATE TABLE observations (
    person UBIGINT, day DATE, code UBIGINT, visit UBIGINT, value DOUBLE, unit UBIGINT
);

-- Who paid, and when. The code is the payer, and its qualifier the plan.
CREATE TABLE coverage (person UBIGINT, day DATE, code UBIGINT, ended DATE);

-- When the source could see a person's care, as a health plan sees its members'. If there are any
-- rows, an outcome is known only within them, and only a member is a current patient.
CREATE TABLE memberships (person UBIGINT, day DATE, ended DATE);

CREATE TABLE providers (provider UBIGINT, name TEXT);
CREATE TABLE sites (site UBIGINT, name TEXT);

-- Each distinct code once. `domain` is the table that uses it, or 'units', and is part of its key.
-- `text` is as the site wrote it: a code of any system, or words. The qualifier is a drug's route,
-- an observation's answer or a payer's plan.
CREATE TABLE codes (code UBIGINT, domain TEXT, text TEXT, qualifier TEXT);

-- What else is known of a code, in any number of rows. Its `role` is one of these:
--   given      as the source coded it
--   standard   what the source, or a site's own mapping, maps it to; this outranks the others
--   broader    a class that it belongs to
--   qualifier  the qualifier's code
-- A `value` is matched only with the lists of its `system`: concept (OHDSI's IDs), ICD9, ICD10, ICD
-- (either), ICDPROC, SNOMED, CPT (with HCPCS), LOINC, NDC, RxNorm, CVX, UCUM, ActCode (HL7's classes
-- of encounter) or SOPT (kinds of payer). A site's own is 'local'. With NULL, its shape tells.
-- Beside a given value with a system, the code's `text` is read only as words.
CREATE TABLE codings (code UBIGINT, role TEXT, system TEXT, value TEXT, name TEXT);
