-- One row per collection: whether its numbers can be trusted. Times are NULL for benchmark tables.
-- sources_failed: Files that failed, or whose latest version did.
-- rows_over_budget: Rejected rows that the budget dropped.
-- rows_unmeasured: Kept calls or table rows that have no time.
-- rows_suspect: Rows in `suspects`.
-- rows_priced: Kept rows that have a modelled time.
-- time_us: Measured time of the kept calls, summed over ranks.
-- dropped_us: Measured time of the calls that the budget dropped.
-- dropped_share: Their part of all measured time.
-- priced_share: The part of time_us that has a modelled time.
-- kernel_us: Sum of every op's time on every chip, over budget or not.
-- busy_us: Time in which at least one op ran, summed over chips. Below kernel_us if streams
--   overlap.
-- span_us: First start to last end, summed over chips.
WITH
files AS (
    SELECT
        c.collection, c.device,
        count(s.source_id) AS sources,
        count(*) FILTER (s.status = 'failed') AS sources_failed,
        sum(s.rows_read)::BIGINT AS rows_read,
        sum(s.rows_refused) AS rows_refused,
        sum(s.kernel_us) FILTER (s.kind = 'trace') AS kernel_us,
        -- A total that left out a file without start times would look like overlap.
        bool_and(s.busy_us IS NOT NULL) FILTER (s.kind = 'trace' AND s.kernel_us IS NOT NULL)
            AS has_starts,
        sum(s.busy_us) AS busy_us,
        sum(s.span_us) AS span_us
    FROM stored.sources AS s
    JOIN stored.collections AS c USING (collection_key)
    GROUP BY ALL
),

described AS (
    SELECT
        collection,
        sum(rows) FILTER (NOT over_budget) AS kept,
        sum(rows) FILTER (over_budget) AS dropped,
        sum(calls - measured_calls) FILTER (NOT over_budget) AS unmeasured,
        sum(rows) FILTER (priced AND NOT over_budget) AS rows_priced,
        sum(time_us) FILTER (kind = 'trace') AS all_us,
        sum(time_us) FILTER (kind = 'trace' AND NOT over_budget) AS kept_us,
        sum(if(over_budget, time_us, 0)) FILTER (kind = 'trace') AS dropped_us,
        sum(if(priced, time_us, 0)) FILTER (kind = 'trace' AND NOT over_budget) AS priced_us
    FROM internal.descriptions
    GROUP BY collection
)

SELECT
    collection, f.device, f.sources, f.sources_failed, f.rows_read,
    coalesce(d.kept, 0)::BIGINT AS rows_kept,
    (f.rows_refused + coalesce(d.dropped, 0))::BIGINT AS rows_rejected,
    coalesce(d.dropped, 0)::BIGINT AS rows_over_budget,
    coalesce(d.unmeasured, 0)::BIGINT AS rows_unmeasured,
    coalesce(s.rows, 0) AS rows_suspect,
    coalesce(d.rows_priced, 0)::BIGINT AS rows_priced,
    d.kept_us AS time_us,
    d.dropped_us,
    d.dropped_us / nullif(d.all_us, 0) AS dropped_share,
    d.priced_us / nullif(d.kept_us, 0) AS priced_share,
    f.kernel_us,
    CASE WHEN f.has_starts THEN f.busy_us END AS busy_us,
    CASE WHEN f.has_starts THEN f.span_us END AS span_us
FROM files AS f
LEFT JOIN described AS d USING (collection)
LEFT JOIN (SELECT collection, count(*) AS rows FROM suspects GROUP BY ALL) AS s USING (collection)
ORDER BY collection
