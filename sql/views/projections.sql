-- One row per collection and target device. A benchmark table is no workload, so has no times.
-- roofline_us: Total roofline time of the kept calls that the target can price, summed over ranks.
-- own_roofline_us: The total, on the device that they ran on, of the calls that a model prices on both.
-- speedup: Own over target roofline time, for those calls.
-- common_roofline_us: The total for the calls that a model prices on every device. Rank devices by this.
-- common_share: Those calls' part of the measured time.
-- priced_share: The part of the measured time that a model prices on the target.
-- unpriced_share: The part that none does.
-- rows_not_fitting: Rows, over budget or not, whose footprint exceeds the target's memory.
-- measured_us: Measured time of the kept calls.
WITH
-- Nights repeat the same work, so each distinct piece is priced once.
described AS MATERIALIZED (
    SELECT
        * EXCLUDE (collection, kind, op_type, input_shapes, over_budget, rows, calls, measured_calls, time_us),
        list({'collection': collection, 'calls': calls, 'time_us': time_us}) AS uses,
        row_number() OVER () AS work_id
    FROM internal.work
    WHERE kind = 'trace' AND NOT over_budget
    GROUP BY
        signature_id, own_roofline_us, device, op_class, compute_dtype, vector_dtype, math_fidelity,
        work_basis, work_detail, collective, group_size, message_bytes, placement, too_large,
        hbm_bytes, traffic_bytes, matrix_flops, vector_flops,
        logical_hbm_bytes, logical_traffic_bytes, logical_matrix_flops, logical_vector_flops
),
all_devices AS (FROM stored.devices),
all_peaks AS (FROM stored.peaks),
all_costs AS (FROM stored.collective_costs),

prices AS (
    SELECT
        work_id, device AS target_device, roofline_us, own_roofline_us,
        roofline_us IS NOT NULL AND op_class <> 'unknown' AS modelled,
        bool_and(modelled) OVER (PARTITION BY work_id) AS common
    FROM project('described', 'all_devices', 'all_peaks', 'all_costs')
),

uses AS (
    SELECT work_id, unnest(uses, recursive := true) FROM described
),

totals AS (
    SELECT
        collection, target_device,
        sum(time_us) AS measured_us,
        sum(calls * roofline_us) AS target_us,
        sum(CASE WHEN modelled THEN calls * own_roofline_us END) AS own_us,
        sum(CASE WHEN modelled AND own_roofline_us IS NOT NULL THEN calls * roofline_us END) AS shared_us,
        sum(CASE WHEN common THEN calls * roofline_us END) AS common_us,
        sum(if(common, time_us, 0)) AS common_measured_us,
        sum(if(modelled, time_us, 0)) AS priced_us
    FROM uses
    JOIN prices USING (work_id)
    GROUP BY ALL
),

misfits AS (
    SELECT w.collection, t.device AS target_device, sum(w.rows) AS rows
    FROM internal.work AS w
    JOIN stored.devices AS t
        ON w.too_large OR if(t.device = w.device, w.hbm_bytes, w.logical_hbm_bytes) > t.memory_bytes
    WHERE w.too_large
        OR greatest(w.hbm_bytes, w.logical_hbm_bytes) > (SELECT min(memory_bytes) FROM stored.devices)
    GROUP BY ALL
),

pairs AS (
    SELECT c.collection, c.device, c.ranks, t.device AS target_device
    FROM collections AS c
    CROSS JOIN stored.devices AS t
)

SELECT
    collection, device, target_device, ranks, measured_us,
    target_us AS roofline_us,
    own_us AS own_roofline_us,
    own_us / nullif(shared_us, 0) AS speedup,
    common_us AS common_roofline_us,
    common_measured_us / nullif(measured_us, 0) AS common_share,
    priced_us / nullif(measured_us, 0) AS priced_share,
    1 - priced_share AS unpriced_share,
    coalesce(m.rows, 0)::BIGINT AS rows_not_fitting
FROM pairs
LEFT JOIN totals USING (collection, target_device)
LEFT JOIN misfits AS m USING (collection, target_device)
ORDER BY collection, common_roofline_us, target_device
