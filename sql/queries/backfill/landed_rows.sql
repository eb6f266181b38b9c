SELECT
    coalesce(sum(rows) FILTER (NOT over_budget), 0)::BIGINT AS kept,
    coalesce(sum(rows) FILTER (over_budget), 0)::BIGINT AS dropped,
    list_distinct(flatten(list(DISTINCT string_split(unknown_dtypes, ';'))
        FILTER (unknown_dtypes <> ''))) AS unknown_dtypes
FROM internal.descriptions
WHERE source_id IN (SELECT unnest($sources))
