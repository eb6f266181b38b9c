-- One row per signature and collection in which it became slower; the costliest first.
-- delta_us: Time that the rise adds to the collection's calls, summed over ranks.
SELECT
    workload, device, collection, date, version, signature_id,
    coalesce(op_type, op) AS op_type,
    input_shapes, calls, baseline_us, mean_us, change, noise,
    (mean_us - baseline_us) * calls AS delta_us,
    over_budget
FROM op_history
WHERE regressed
ORDER BY delta_us DESC
