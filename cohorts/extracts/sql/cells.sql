-- How a cell's text is read. Each gives NULL for text that it cannot read; the usual form is first.

-- Few cells are padded, and to ask is ten times quicker than to trim.
CREATE MACRO ends_plainly(cell) AS cell[-1] BETWEEN '!' AND '~';

CREATE MACRO starts_number(cell) AS cell >= '0' AND cell < ':' OR cell >= '-0' AND cell < '-:';

CREATE MACRO trimmed(cell) AS trim(replace(cell, chr(0), ' '), padding());

-- The cell without its padding, or NULL if it stands for a blank. No number does.
CREATE MACRO filled(cell, missing) AS CASE
    WHEN starts_number(cell) AND ends_plainly(cell) THEN cell
    WHEN cell >= '!' AND cell < '~' AND ends_plainly(cell)
    THEN CASE WHEN NOT regexp_full_match(cell, missing) THEN cell END
    WHEN NOT regexp_full_match(trimmed(cell), missing) THEN trimmed(cell) END;

CREATE MACRO as_text(cell) AS CASE
    WHEN strlen(cell) <= longest_cell() OR length(cell) <= longest_cell()
    THEN CASE WHEN contains(cell, chr(0)) THEN replace(cell, chr(0), ' ') ELSE cell END END;

-- R writes 1200000 as 1.2e+06, and loses none.
CREATE MACRO from_r(cell) AS CASE
    WHEN regexp_full_match(cell, '\d(\.\d{1,4})?e\+(0[5-9]|1[0-4])')
    THEN try_cast(cell AS DOUBLE)::BIGINT END;

-- Spreadsheets and data frames write 7 as 7.0, and lose the digits of 7.1E+18.
CREATE MACRO as_id(cell) AS CASE
    WHEN NOT (contains(cell, '.') OR contains(cell, ',') OR contains(cell, '+')) THEN cell
    WHEN regexp_full_match(cell, '-?[\d.,]+[eE]\+?\d+') THEN from_r(cell)::VARCHAR
    ELSE regexp_replace(cell, '^(-?\d+)[.,]0+$', '\1') END;

CREATE MACRO as_whole(cell) AS CASE
    WHEN NOT (contains(cell, '.') OR contains(cell, ',')) THEN try_cast(cell AS BIGINT)
    WHEN regexp_full_match(cell, '-?(\d+[.,](0|00|0{4,})|(0|\d{4,})[.,]000)')
    THEN try_cast(replace(cell, ',', '.') AS BIGINT)
    WHEN regexp_full_match(cell, '\d{1,3}([.,]\d{3})+')
    THEN try_cast(translate(cell, '.,', '') AS BIGINT)
    ELSE from_r(cell) END;

-- DuckDB would take 1_0 for ten, and 1e999 for infinity.
CREATE MACRO as_number(cell, mark) AS coalesce(
    CASE WHEN starts_number(cell) AND NOT (contains(cell, '_') OR contains(cell, 'e') OR contains(cell, 'E'))
    THEN CASE
        WHEN mark = '.' OR NOT (contains(cell, '.') OR contains(cell, ','))
        THEN try_cast(cell AS DOUBLE)
        WHEN mark = ',' AND NOT contains(cell, '.') THEN try_cast(replace(cell, ',', '.') AS DOUBLE)
    END END,
    spelled_number(cell, mark)
);

CREATE MACRO without_time(cell) AS regexp_replace(cell, time_of_day(), '');

CREATE MACRO as_date(cell, date_order) AS CASE
    WHEN cell LIKE '____-__-__%'
    THEN try_cast(CASE WHEN strlen(cell) = 10 THEN cell ELSE left(cell, 10) END AS DATE)
    ELSE spelled_day(without_time(cell), date_order) END;

-- A spreadsheet's count of days is small for the old. The year of birth has a column of its own.
CREATE MACRO as_birthday(cell, date_order) AS CASE
    WHEN regexp_full_match(cell, '[\d.,]+') THEN spelled_birthday(cell, date_order)
    ELSE as_date(cell, date_order) END;
