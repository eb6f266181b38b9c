-- How near the rows of the benchmark table $name come to the speed of light, by op type and dtypes.
SELECT
    coalesce(op_type, op) AS op_type, min(op_class) AS op_class,
    list_sort(list_distinct(list_concat([compute_dtype], input_dtypes[:2]))) AS dtypes,
    sum(rows)::BIGINT AS rows, sum(measured_calls)::BIGINT AS measured,
    quantile_cont(sol_us * measured_calls / nullif(time_us, 0), [0.1, 0.5, 0.9])
        FILTER (priced) AS efficiencies,
    count(*) OVER () AS groups
FROM internal.descriptions
WHERE collection = $name AND NOT over_budget
GROUP BY 1, 3
ORDER BY 4 DESC, 1, 3
LIMIT 16
