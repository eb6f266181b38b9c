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

found AS (
    SELECT
        r.collection,
        {
            'op_type': coalesce(r.op_type, r.op), 'op_class': r.op_class, 'input_shapes': r.input_shapes,
            'baseline_us': r.baseline_us, 'mean_us': r.mean_us, 'change': r.change,
            'trend_us': (SELECT list(t.mean_us ORDER BY t.sequence) FROM recent AS t WHERE t.signature_id = r.signature_id)
        } AS regression,
        (r.mean_us - r.baseline_us) * r.calls AS delta_us
    FROM recent AS r
    WHERE regressed
),

nights AS (
    SELECT collection, sequence, sum(time_us) AS time_us, count(*) FILTER (regressed) AS regressed
    FROM recent
    GROUP BY ALL
)

SELECT
    collection, date, version, steps, time_us / ranks AS per_rank_us, per_rank_us / steps AS per_step_us,
    sequence > (FROM own) AS is_later, regressed,
    (SELECT list(regression ORDER BY delta_us DESC)[:10] FROM found AS f WHERE f.collection = n.collection)
        AS regressions
FROM nights AS n
JOIN collections USING (collection)
ORDER BY sequence
