-- The day of the latest visit that can be believed. A scheduled or mistyped one would pass off time
-- with no data as time with no hospital visit. So these do not count: visits after today (unless
-- dates were shifted to hide them), and a tiny share that follows a long gap. With `received`, it is
-- the latest day on which a visit's records arrived.
WITH dated AS (
    SELECT CASE WHEN $received THEN received ELSE day END AS day FROM encounters
), days AS (
    SELECT day, count() AS visits FROM dated
    WHERE day <= $today OR day IS NOT NULL AND (SELECT avg((day > $today)::INTEGER) > 0.25 FROM dated)
    GROUP BY day
), placed AS (
    SELECT day, lead(day) OVER (ORDER BY day) - day AS gap,
        1 - sum(visits) OVER (ORDER BY day) / sum(visits) OVER () AS share_later
    FROM days
)
SELECT min(day) FROM placed WHERE gap IS NULL OR gap > $gap AND share_later <= $share;
