-- One row per kept input row, or Nsight Compute launch. For totals, sum the view `calls`.
-- input_shapes: Input shapes by slot, logical where the file gives both. [] is a scalar or absent.
-- output_shapes: Output shapes, in the same way.
-- input_dtypes: Canonical input dtypes, aligned with the shapes.
-- output_dtypes: Canonical output dtypes, aligned with the shapes.
-- efficiency: sol_us over the measured time. It is never clamped.
-- device: The device that it ran on.
-- version: The collection's software stack.
-- date: The day of the capture.
-- kind: trace for a run; table for benchmark results.
-- rank: The rank or chip that ran it.
SELECT
    d.collection, d.source, r.line, d.kind, d.device, d.workload, d.version, d.date,
    r.rank, r.step, r.stream, r.call_id, r.counted,
    r.op_name, d.op_type, d.op, d.op_class, d.signature_id,
    d.batch, d.m, d.n, d.k, d.compute_dtype, d.math_fidelity,
    d.input_shapes, d.input_dtypes, d.input_formats,
    d.output_shapes, d.output_dtypes, d.output_formats, d.attributes,
    r.start_ns, r.duration_us,
    d.hbm_bytes, d.traffic_bytes, d.matrix_flops, d.vector_flops,
    d.collective, d.group_size, d.message_bytes, d.placement,
    d.compute_us, d.memory_us, d.collective_us, d.roofline_us, d.sol_us, d.bound,
    d.sol_us / nullif(r.duration_us, 0) AS efficiency,
    d.basis, d.basis_detail, d.budget_bytes, d.profile_version, d.model_version
FROM stored.rows AS r
JOIN internal.descriptions AS d USING (source_id, description_id)
WHERE NOT d.over_budget
