-- One row per description, over budget or not, with its totals, work, modelled time and labels.
SELECT
    s.collection, s.source, s.kind, s.workload, s.version, s.date, s.chips_share_calls,
    p.*,
    d.op_type, d.op, d.attributes, d.math_fidelity, d.input_formats, d.output_formats,
    shape_list(coalesce(d.input_logical_shapes, d.input_shapes)) AS input_shapes,
    shape_list(coalesce(d.output_logical_shapes, d.output_shapes)) AS output_shapes,
    dtype_list(p.input_types) AS input_dtypes,
    dtype_list(p.output_types) AS output_dtypes,
    d.rows, d.calls, d.measured_calls, d.time_us, d.squares_us2, d.min_us, d.max_us,
    -- A memory-only bound on an op that no family covers does not count as modelled.
    p.roofline_us IS NOT NULL AND p.op_class <> 'unknown' AS priced
FROM stored.descriptions AS d
JOIN stored.prices AS p USING (source_id, description_id)
JOIN internal.sources AS s USING (source_id)
