-- Up to 2,000 rows of the benchmark table $name on each device, compared one by one.
WITH
described AS MATERIALIZED (
    FROM internal.price_inputs
    WHERE collection = $name AND NOT over_budget AND own_roofline_us > 0 AND op_class <> 'unknown'
    ORDER BY signature_id
    LIMIT 2000
),

prices AS (
    SELECT
        device AS target_device, own_roofline_us / nullif(roofline_us, 0) AS ratio,
        bool_and(roofline_us IS NOT NULL) OVER (PARTITION BY signature_id) AS common
    FROM project('described')
)

SELECT
    target_device,
    median(ratio) FILTER (common) AS common_speedup,
    avg(common::INTEGER) AS common_share,
    median(ratio) AS speedup,
    count(ratio) / count(*) AS priced_share,
    any_value(p.rows_not_fitting) AS rows_not_fitting,
    count(*) AS sampled
FROM prices
JOIN (SELECT target_device, rows_not_fitting FROM projections WHERE collection = $name) AS p
    USING (target_device)
GROUP BY target_device
HAVING count(ratio) > 0
ORDER BY common_speedup DESC NULLS LAST, speedup DESC, target_device
