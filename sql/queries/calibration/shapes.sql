-- One row per modelled signature of a device and software stack: those that were measured, over
-- budget or not, and those that a kept row needs a time for.
WITH signatures AS (
    SELECT
        s.*,
        d.input_shapes AS stored_shapes, d.group_placement,
        bool_or(NOT s.over_budget AND s.measured_calls < s.calls) OVER same AS wanted
    FROM internal.descriptions AS s
    JOIN stored.descriptions AS d USING (source_id, description_id)
    WHERE s.priced AND s.roofline_us > 0 AND s.device = $device
        AND s.workload IS NOT DISTINCT FROM $workload AND s.version IS NOT DISTINCT FROM $version
    WINDOW same AS (PARTITION BY s.signature_id)
    QUALIFY row_number() OVER (same ORDER BY s.source, s.description_id) = 1
)

SELECT
    s.signature_id, s.op_class, s.op_type, t.times_us[2] AS duration_us, e.evidence,
    s.op, s.input_types, s.input_formats, s.math_fidelity, s.attributes,
    [len(shape) FOR shape IN s.input_shapes]::VARCHAR AS input_ranks,
    flatten(shape_list(s.stored_shapes)) AS dimensions,
    s.batch, s.m, s.n, s.k, s.collective, s.group_size, s.message_bytes,
    s.placement, s.group_placement,
    s.matrix_flops, s.vector_flops, s.traffic_bytes, s.hbm_bytes, s.compute_dtype, s.vector_dtype,
    s.compute_us, s.memory_us, s.collective_us, s.roofline_us, s.basis, s.work_basis, s.work_detail
FROM signatures AS s
JOIN internal.evidence AS e
    ON e.device = s.device AND e.op_class = s.op_class
    AND e.workload IS NOT DISTINCT FROM s.workload AND e.version IS NOT DISTINCT FROM s.version
LEFT JOIN internal.timings AS t
    ON t.device = s.device AND t.signature_id = s.signature_id
    AND t.workload IS NOT DISTINCT FROM s.workload AND t.version IS NOT DISTINCT FROM s.version
WHERE t.times_us IS NOT NULL OR s.wanted
ORDER BY s.signature_id
