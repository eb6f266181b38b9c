-- One row per source that has rows in the lake, with its collection's labels.
SELECT
    s.* EXCLUDE (version, date, rank),
    c.collection, c.device, c.workload, c.version, c.date
FROM stored.sources AS s
JOIN stored.collections AS c USING (collection_key)
WHERE s.source_id IS NOT NULL
