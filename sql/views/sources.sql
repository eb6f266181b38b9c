-- One row per file. A failed file that once landed keeps the rows and counts of that version.
-- rows_kept: Rows in `ops`.
-- rows_rejected: Rows in `rejected`. With rows_kept, they add up to rows_read.
WITH
described AS (
    SELECT
        source_id,
        sum(rows) FILTER (NOT over_budget) AS kept,
        sum(rows) FILTER (over_budget) AS dropped
    FROM internal.descriptions
    GROUP BY ALL
)

SELECT
    c.collection, s.source, s.format, s.kind, s.status, s.error, s.rows_read,
    coalesce(d.kept, 0)::BIGINT AS rows_kept,
    (coalesce(d.dropped, 0) + s.rows_refused)::BIGINT AS rows_rejected,
    s.size_bytes
FROM stored.sources AS s
LEFT JOIN stored.collections AS c USING (collection_key)
LEFT JOIN described AS d USING (source_id)
