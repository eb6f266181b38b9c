-- One row per collection, kind and signature, over budget or not.
SELECT
    collection, kind, device, signature_id, over_budget,
    min(op_type) AS op_type, min(op) AS op, min(op_class) AS op_class,
    min(input_shapes) AS input_shapes, min(input_dtypes) AS input_dtypes,
    min(attributes) AS attributes, min(compute_dtype) AS compute_dtype,
    max(hbm_bytes) AS hbm_bytes, arg_max(bound, time_us) AS bound, weakest_basis(basis) AS basis,
    sum(rows)::BIGINT AS rows,
    sum(calls)::BIGINT AS calls,
    sum(measured_calls)::BIGINT AS measured_calls,
    sum(d.time_us) AS time_us,
    sum(d.time_us) / nullif(sum(d.measured_calls), 0) AS mean_us,
    -- Pooled standard deviation: the squares within each description, plus those between them.
    sqrt(
        greatest(0, sum(squares_us2) + sum(d.time_us ^ 2 / d.measured_calls)
            - sum(d.time_us) ^ 2 / sum(d.measured_calls))
        / nullif(sum(d.measured_calls) - 1, 0)
    ) * sign(sum(d.time_us)) AS spread_us,
    min(min_us) AS min_us,
    max(max_us) AS max_us,
    sum(d.time_us) FILTER (priced) AS priced_us,
    sum(roofline_us * d.measured_calls) FILTER (priced) AS total_roofline_us,
    sum(sol_us * d.measured_calls) FILTER (priced) AS total_sol_us
FROM internal.descriptions AS d
GROUP BY collection, kind, device, signature_id, over_budget
