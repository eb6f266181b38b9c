-- The history that the collection $name is in: up to 60 collections, ending at most 10 after it.
-- A collection's time includes calls over budget, so that dropping one is no speed-up.
WITH
points AS MATERIALIZED (
    FROM op_history
    WHERE workload IS NOT DISTINCT FROM $workload AND device = $device AND kind = $kind
),

own AS (SELECT min(sequence) AS place FROM points WHERE collection = $name),

recent AS MATERIALIZED (
    FROM points
    WHERE sequence IN (
        SELECT DISTINCT sequence FROM points
        WHERE sequence <= 10 + (FROM own)
        ORDER BY sequence DESC
        LIMIT 60
    )
),

regressed_ops AS (
    SELECT
        collection, coalesce(op_type, op) AS op_type, op_class, input_shapes,
        baseline_us, mean_us, change, (mean_us - baseline_us) * calls AS delta_us,
        (SELECT list(t.mean_us ORDER BY t.sequence) FROM recent AS t
            WHERE t.signature_id = r.signature_id) AS trend_us
    FROM recent AS r
    WHERE regressed
),

nights AS (
    SELECT collection, sequence, sum(time_us) AS time_us, count(*) FILTER (regressed) AS regressed
    FROM recent
    GROUP BY ALL
)

SELECT
    collection, date, version, steps, sequence > (FROM own) AS is_later, regressed,
    time_us / ranks AS per_rank_us, per_rank_us / steps AS per_step_us,
    (SELECT list(r ORDER BY delta_us DESC)[:10] FROM regressed_ops AS r
        WHERE r.collection = n.collection) AS regressions
FROM nights AS n
JOIN collections USING (collection)
ORDER BY sequence
