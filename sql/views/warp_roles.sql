-- One row per GPU launch and warp role that is declared for its kernel.
-- kernel: The kernel's name.
-- threads_per_cta: The role's threads in each block that has it.
-- warps_per_cta: Warps that those threads lie in.
-- warpgroups_per_cta: Warpgroups that those threads lie in.
-- ctas_per_cluster: Blocks of each cluster that have the role.
-- ctas: Blocks of the grid that have the role.
-- detail: Why the role does not fit, or could not be checked.
SELECT
    s.collection, s.source, r.line, r.op_name AS kernel, w.pattern, w.role, w.fits,
    w.threads_per_cta, w.warps_per_cta, w.warpgroups_per_cta, w.ctas_per_cluster,
    l.clusters * w.ctas_per_cluster AS ctas,
    w.detail
FROM stored.rows AS r
JOIN stored.warp_roles AS w USING (source_id, description_id)
JOIN stored.launches AS l USING (source_id, description_id)
JOIN internal.sources AS s USING (source_id)
