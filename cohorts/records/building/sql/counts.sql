-- What a site can count for itself, before any row is chosen. report.py's `SourceCounts` names them.
FROM (
    SELECT count(DISTINCT person), count()
    FROM (SELECT DISTINCT person, year(day) AS year FROM diagnoses WHERE of_condition)
    LEFT JOIN deaths USING (person) WHERE died IS NULL OR year < year(died)
), (
    SELECT count() FILTER (NOT stay), count() FILTER (stay), count() FILTER (stay AND ed)
    FROM (
        SELECT bool_or(ed) AS ed, bool_or(stay) AS stay
        FROM episodes JOIN encounters USING (person, visit) GROUP BY person, began
    )
);
