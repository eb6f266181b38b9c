-- One row per signature that a device and software stack measured, over budget or not, with the
-- 10th, 50th and 90th percentiles of its calls' times.
SELECT
    d.device, d.workload, d.version, d.signature_id,
    quantile_cont(r.duration_us, [0.1, 0.5, 0.9]) AS times_us
FROM internal.descriptions AS d
JOIN stored.rows AS r USING (source_id, description_id)
WHERE r.duration_us > 0 AND r.counted
GROUP BY ALL
