-- One row per kept row that has no measured time, with the time to expect.
-- method: measured if this device and software stack timed the same signature; else calibrated;
--   else roofline, which has no interval.
-- method_detail: Why the method is roofline.
-- stale: Whether the measurements or models that it could rest on have changed since `calibrate`
--   last ran.
WITH chosen AS (
    SELECT
        *,
        CASE
            WHEN times_us IS NOT NULL THEN 'measured'
            WHEN has_evidence AND priced AND predicted_us IS NOT NULL THEN 'calibrated'
            ELSE 'roofline'
        END AS method
    FROM internal.unmeasured
)

SELECT
    c.collection, c.source, r.line, c.device, c.workload, c.version,
    c.op_type, c.op_class, c.signature_id, c.batch, c.m, c.n, c.k,
    c.input_shapes, c.input_dtypes, c.attributes, c.group_size, c.message_bytes, c.roofline_us,
    CASE method
        WHEN 'measured' THEN times_us[2]
        WHEN 'calibrated' THEN c.predicted_us
        ELSE c.roofline_us
    END AS predicted_us,
    CASE method WHEN 'measured' THEN times_us[1] WHEN 'calibrated' THEN c.low_us END AS low_us,
    CASE method WHEN 'measured' THEN times_us[3] WHEN 'calibrated' THEN c.high_us END AS high_us,
    method,
    CASE
        WHEN method <> 'roofline' THEN NULL
        WHEN c.roofline_us IS NULL THEN concat_ws(': ', 'the op has no price', c.basis_detail)
        WHEN NOT c.priced THEN 'the op has no model, so this is a lower bound from its traffic'
        WHEN NOT c.has_evidence
            THEN 'no op of this class was measured on this device, workload and version'
        WHEN c.due THEN 'not calibrated yet; run `rooflake calibrate`'
        ELSE c.refusal
    END AS method_detail,
    c.due AS stale
FROM stored.rows AS r
JOIN chosen AS c USING (source_id, description_id)
WHERE r.duration_us IS NULL
