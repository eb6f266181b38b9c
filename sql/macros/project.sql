-- Each row of the table named `described`, modelled on every known device, which `device` then
-- names. Its own device gets the work as it ran; the others get the logical work, without padding.
CREATE MACRO project(described) AS TABLE
WITH
targeted AS (
    SELECT
        d.* REPLACE (
            t.device AS device,
            if(t.device = d.device, d.hbm_bytes, d.logical_hbm_bytes) AS hbm_bytes,
            if(t.device = d.device, d.traffic_bytes, d.logical_traffic_bytes) AS traffic_bytes,
            if(t.device = d.device, d.matrix_flops, d.logical_matrix_flops) AS matrix_flops,
            if(t.device = d.device, d.vector_flops, d.logical_vector_flops) AS vector_flops,
            if(t.device = d.device, d.placement, NULL) AS placement
        ),
        d.device AS own_device,
        t.memory_bytes
    FROM query_table(described) AS d
    CROSS JOIN stored.devices AS t
)

SELECT *, NOT too_large AND hbm_bytes <= memory_bytes AS fits
FROM price('targeted', 'stored.devices', 'stored.peaks', 'stored.collective_costs')
