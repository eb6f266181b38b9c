-- One row per unmeasured row whose signature its device and software stack never timed, the least
--   certain first.
-- priority: 1 is the row to measure first. Rows that have no interval lead, the longest first.
-- spread: The width of the 80% interval over the predicted time.
-- spread_us: The width of the 80% interval.
SELECT
    row_number() OVER (
        ORDER BY (high_us - low_us) / predicted_us DESC NULLS FIRST,
            predicted_us DESC NULLS FIRST, source, line
    ) AS priority,
    collection, source, line, device, workload, version, op_type, op_class, signature_id,
    batch, m, n, k, input_shapes, input_dtypes, attributes, group_size, message_bytes,
    predicted_us, low_us, high_us,
    (high_us - low_us) / predicted_us AS spread,
    high_us - low_us AS spread_us,
    method, method_detail, stale
FROM predictions
WHERE method <> 'measured'
ORDER BY priority
