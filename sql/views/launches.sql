-- One row per GPU launch, with the geometry and residency that follow from its own parameters.
-- kernel: The kernel's name.
-- threads: Threads in the grid.
-- warps: Warps in the grid.
-- warpgroups: Warpgroups in the grid.
-- attainable_compute_us: The least time for fp32_flops on the SMs that the grid fills.
--   Other dtypes and tensor cores are not counted, so it is a lower bound.
-- detail: Why a figure is NULL, or in doubt.
SELECT
    d.collection, d.source, r.line, d.device, r.op_name AS kernel, d.signature_id, r.duration_us,
    l.grid_dims, l.block_dims,
    l.threads_per_cta, l.warps_per_cta, l.warpgroups_per_cta, l.ctas_per_cluster,
    l.ctas * l.threads_per_cta AS threads,
    l.ctas * l.warps_per_cta AS warps,
    l.ctas * l.warpgroups_per_cta AS warpgroups,
    l.ctas, l.clusters,
    l.registers_per_thread, l.shared_bytes, l.sm_count,
    l.resident_blocks, l.limited_by, l.occupancy_pct, l.waves_per_sm, l.cluster_waves, l.sm_fill,
    l.fp32_flops,
    1e6 * l.fp32_flops / fp32.flops_per_s / l.sm_fill AS attainable_compute_us,
    l.detail
FROM stored.rows AS r
JOIN stored.launches AS l USING (source_id, description_id)
JOIN internal.descriptions AS d USING (source_id, description_id)
LEFT JOIN stored.peaks AS fp32
    ON fp32.device = d.device AND fp32.unit = 'vector' AND fp32.dtype = 'float32'
