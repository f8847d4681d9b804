-- How a cell's text is read. Each gives NULL for text that it cannot read; the usual form is first.

-- Few cells are padded, and to ask is ten times quicker than to trim.
CREATE MACRO trimmed(cell) AS CASE
    WHEN cell >= '!' AND cell < '~'
        AND NOT (suffix(cell, ' ') OR suffix(cell, chr(9)) OR suffix(cell, chr(160)))
    THEN cell ELSE trim(cell, ' ' || chr(9) || chr(160)) END;

CREATE MACRO filled(cell) AS CASE
    WHEN cell >= '0' AND cell < ':' OR cell NOT IN (
        '', '.', '?', '-', 'NULL', 'null', 'NA', 'N/A', 'n/a', '\N', 'NaN', 'nan', 'None',
        '#N/A', '#DIV/0!', '#VALUE!'
    ) THEN cell END;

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
    WHEN regexp_full_match(cell, '-?\d+[.,]0{1,2}') THEN try_cast(replace(cell, ',', '.') AS BIGINT)
    WHEN regexp_full_match(cell, '\d{1,3}([.,]\d{3})+')
    THEN try_cast(translate(cell, '.,', '') AS BIGINT)
    ELSE from_r(cell) END;

CREATE MACRO as_number(cell, separator) AS CASE
    WHEN NOT contains(cell, ',') THEN try_cast(cell AS DOUBLE)
    WHEN separator != ';' AND regexp_full_match(cell, '-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?')
    THEN try_cast(replace(cell, ',', '') AS DOUBLE)
    WHEN regexp_full_match(cell, '-?[\d.\p{Zs}]+,\d+')
    THEN try_cast(replace(regexp_replace(cell, '[.\p{Zs}]', '', 'g'), ',', '.') AS DOUBLE) END;

-- A time and its zone are cut off, so that a day stays the day on which it was recorded.
CREATE MACRO without_time(cell) AS regexp_replace(cell, '[ T:]\d{1,2}:\d\d.*|\.0$', '');

CREATE MACRO spaced(cell) AS regexp_replace(without_time(cell), '[-/., ]+', ' ', 'g');

CREATE MACRO as_date(cell, day_first) AS CASE
    WHEN cell LIKE '____-__-__%' THEN try_cast(left(cell, 10) AS DATE)
    WHEN regexp_full_match(without_time(cell), '\d{8}')
    THEN try_strptime(without_time(cell), '%Y%m%d')::DATE
    WHEN regexp_full_match(without_time(cell), '[2-6]\d{4}')  -- A spreadsheet's count of days.
    THEN DATE '1899-12-30' + try_cast(without_time(cell) AS INTEGER)
    WHEN regexp_matches(cell, '^\d\d?\.\d\d?\.') OR day_first AND regexp_matches(cell, '^\d\d?[-/]\d')
    THEN try_strptime(spaced(cell), ['%d %m %y', '%d %m %Y'])::DATE
    WHEN regexp_matches(cell, '^\d\d?[-/]\d')
    THEN try_strptime(spaced(cell), ['%m %d %y', '%m %d %Y'])::DATE
    ELSE try_strptime(
        spaced(cell),
        ['%d %b %y', '%d %b %Y', '%d%b%Y', '%d %B %Y', '%b %d %Y', '%B %d %Y', '%Y %m %d']
    )::DATE END;
