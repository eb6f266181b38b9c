-- One row per collection that has rows.
-- kind: trace if it holds a run, else table.
-- sources: Files that have rows in the lake.
-- ranks: Ranks that it totals calls over. Chips that run each call together are one.
-- chips: Ranks or chips that it has rows from.
-- steps: Steps that it covers, where the profiler numbered them.
SELECT
    collection, collection_key, device, workload, version, date,
    max(kind) AS kind,
    count(*) AS sources,
    sum(rows_read)::BIGINT AS rows_read,
    greatest(1, list_unique(flatten(list(rank_ids) FILTER (NOT chips_share_calls))))::BIGINT
        AS ranks,
    greatest(1, list_unique(flatten(list(rank_ids))))::BIGINT AS chips,
    nullif(list_unique(flatten(list(step_ids))), 0)::BIGINT AS steps
FROM internal.sources
GROUP BY ALL
