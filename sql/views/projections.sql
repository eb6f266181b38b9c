-- One row per collection and target device. A benchmark table is no workload, so has no times.
-- roofline_us: Total roofline time on the target of the kept calls that have one, over all ranks.
-- own_roofline_us: The total, on the device that they ran on, of the calls modelled on both.
-- speedup: Own over target roofline time, for those calls.
-- common_roofline_us: The total for the calls modelled on every device. Rank devices by this.
-- common_share: Those calls' part of the measured time.
-- priced_share: The part of the measured time that is modelled on the target.
-- unpriced_share: The part that is not.
-- rows_not_fitting: Rows, over budget or not, whose footprint exceeds the target's memory.
-- measured_us: Measured time of the kept calls.
WITH
-- Nights repeat the same work, so each distinct piece is modelled once.
distinct_work AS (
    SELECT
        * EXCLUDE (collection, kind, op_type, input_shapes, over_budget, rows, calls,
            measured_calls, time_us),
        list(struct_pack(collection, calls, time_us)) AS uses
    FROM internal.price_inputs
    WHERE kind = 'trace' AND NOT over_budget
    GROUP BY ALL
),

described AS MATERIALIZED (SELECT *, row_number() OVER () AS work_id FROM distinct_work),

prices AS (
    SELECT
        work_id, device AS target_device, roofline_us, own_roofline_us,
        roofline_us IS NOT NULL AND op_class <> 'unknown' AS modelled,
        bool_and(modelled) OVER (PARTITION BY work_id) AS common
    FROM project('described')
),

uses AS (SELECT work_id, unnest(uses, recursive := true) FROM described),

totals AS (
    SELECT
        collection, target_device,
        sum(time_us) AS measured_us,
        sum(calls * roofline_us) AS target_us,
        sum(calls * own_roofline_us) FILTER (modelled) AS own_us,
        sum(calls * roofline_us) FILTER (modelled AND own_roofline_us IS NOT NULL) AS shared_us,
        sum(calls * roofline_us) FILTER (common) AS common_us,
        sum(if(common, time_us, 0)) AS common_measured_us,
        sum(if(modelled, time_us, 0)) AS priced_us
    FROM uses
    JOIN prices USING (work_id)
    GROUP BY ALL
),

too_large_for_device AS (
    SELECT w.collection, t.device AS target_device, sum(w.rows) AS rows
    FROM internal.price_inputs AS w
    JOIN stored.devices AS t
        ON w.too_large OR if(t.device = w.device, w.hbm_bytes, w.logical_hbm_bytes) > t.memory_bytes
    WHERE w.too_large OR greatest(w.hbm_bytes, w.logical_hbm_bytes)
        > (SELECT min(memory_bytes) FROM stored.devices)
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
LEFT JOIN too_large_for_device AS m USING (collection, target_device)
ORDER BY collection, common_roofline_us, target_device
