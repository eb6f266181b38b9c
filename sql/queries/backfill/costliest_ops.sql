-- The op types that took the most time in the traces among $sources.
SELECT
    left(coalesce(op_type, op), 60) AS op_type,
    sum(calls)::BIGINT AS calls,
    sum(time_us) AS time_us,
    sum(time_us) / nullif(sum(sum(time_us)) OVER (), 0) AS share,
    sum(sol_us * measured_calls) FILTER (priced)
        / nullif(sum(time_us) FILTER (priced), 0) AS efficiency,
    arg_max(bound, time_us) AS bound
FROM internal.descriptions AS d
WHERE source_id IN (SELECT unnest($sources)) AND kind = 'trace' AND time_us IS NOT NULL
GROUP BY coalesce(d.op_type, d.op)
ORDER BY 3 DESC, 1
LIMIT 5
