-- The roofline: each row of `work` with its modelled time on the device that its `device` names.
-- The arguments are table names. A term that does not apply is 0. One that applies but is unknown
-- is NULL, and so then is the modelled time.
CREATE MACRO price(work, devices, peaks, collective_costs) AS TABLE
WITH
algorithms AS (
    SELECT device, collective, group_size, placement,
        list({'latency': latency_us, 'real': us_per_byte, 'ideal': ideal_us_per_byte}) AS costs
    FROM query_table(collective_costs)
    GROUP BY ALL
),

ideal AS (
    SELECT
        w.*,
        d.compute_efficiency,
        d.memory_efficiency,
        coalesce(fidelity.flops_per_s, matrix.flops_per_s) AS matrix_peak,
        if(w.matrix_flops = 0, 0, 1e6 * w.matrix_flops / matrix_peak) AS matrix_ideal_us,
        if(w.vector_flops = 0, 0, 1e6 * w.vector_flops / vector.flops_per_s) AS vector_ideal_us,
        CASE
            WHEN w.op_class = 'collective' AND w.traffic_bytes IS NULL THEN 0
            ELSE 1e6 * w.traffic_bytes / d.memory_bandwidth_bytes_per_s
        END AS memory_ideal_us,
        w.collective IS NOT NULL OR w.op_class = 'collective' AS communicates,
        if(NOT communicates, 0, list_min([c.latency + w.message_bytes * c.ideal FOR c IN a.costs]))
            AS collective_ideal_us,
        if(NOT communicates, 0, list_min([c.latency + w.message_bytes * c.real FOR c IN a.costs]))
            AS collective_us,
        CASE
            WHEN communicates THEN d.communication_static_us
            WHEN w.matrix_flops > 0 THEN d.matrix_static_us
            ELSE d.vector_static_us
        END AS static_us
    FROM query_table(work) AS w
    JOIN query_table(devices) AS d ON d.device = w.device
    LEFT JOIN query_table(peaks) AS fidelity
        ON fidelity.device = w.device AND fidelity.unit = 'matrix'
        AND fidelity.dtype = w.math_fidelity
    LEFT JOIN query_table(peaks) AS matrix
        ON matrix.device = w.device AND matrix.unit = 'matrix' AND matrix.dtype = w.compute_dtype
    LEFT JOIN query_table(peaks) AS vector
        ON vector.device = w.device AND vector.unit = 'vector' AND vector.dtype = w.vector_dtype
    LEFT JOIN algorithms AS a
        ON a.device = w.device AND a.collective = w.collective AND a.group_size = w.group_size
        AND a.placement IS NOT DISTINCT FROM w.placement
),

terms AS (
    SELECT
        *,
        matrix_ideal_us + vector_ideal_us AS compute_ideal_us,
        (matrix_ideal_us + vector_ideal_us) / compute_efficiency AS compute_us,
        memory_ideal_us / memory_efficiency AS memory_us,
        -- An op of unknown class has a memory-only lower bound. `greatest` skips its NULL term.
        (op_class = 'unknown' OR matrix_ideal_us + vector_ideal_us IS NOT NULL)
            AND memory_ideal_us + collective_us IS NOT NULL AS has_roofline
    FROM ideal
)

SELECT
    *,
    if(has_roofline, greatest(compute_us, memory_us, collective_us) + static_us, NULL)
        AS roofline_us,
    if(has_roofline, greatest(compute_ideal_us, memory_ideal_us, collective_ideal_us), NULL)
        AS sol_us,
    CASE
        WHEN NOT has_roofline OR op_class = 'unknown' THEN NULL
        WHEN communicates AND collective_us >= greatest(compute_us, memory_us) THEN 'communication'
        WHEN compute_us > memory_us THEN 'compute'
        ELSE 'memory'
    END AS bound,
    CASE WHEN has_roofline THEN work_basis ELSE 'unknown' END AS basis,
    CASE WHEN has_roofline THEN work_detail ELSE concat_ws(
        '; ',
        work_detail,
        CASE WHEN matrix_flops > 0 AND matrix_ideal_us IS NULL
            THEN device || ' has no matrix peak for ' || coalesce(compute_dtype, 'an unknown dtype')
        END,
        CASE WHEN vector_flops > 0 AND vector_ideal_us IS NULL
            THEN device || ' has no vector peak for ' || coalesce(vector_dtype, 'an unknown dtype')
        END,
        CASE WHEN collective_us IS NULL AND message_bytes IS NOT NULL AND group_size IS NOT NULL
            THEN concat(device, ' has no links that join this group of ', group_size)
        END
    ) END AS basis_detail
FROM terms
