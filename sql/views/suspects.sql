-- One row per kept input row whose time cannot be true.
-- reason: faster_than_light, absurd_duration or conflicting_duplicate.
WITH
-- A benchmark table should give one time for one signature.
conflicts AS (
    SELECT collection, kind, signature_id, min(min_us) AS least_us, max(max_us) AS most_us
    FROM internal.descriptions
    WHERE kind = 'table'
    GROUP BY ALL
    HAVING least_us < most_us
),

limits AS (
    SELECT
        d.*, c.least_us, c.most_us,
        CASE
            WHEN greatest(d.traffic_bytes, d.message_bytes) > coalesce(v.l2_bytes, 0) THEN d.sol_us
            -- Data in L2 does beat the memory roof, but nothing beats the matrix units.
            WHEN d.matrix_flops > 0 THEN d.compute_us * v.compute_efficiency
        END AS fastest_us,
        -- A collective may wait long for a slow peer.
        if(d.op_class = 'collective', 3600e6, greatest(10e6, 1000 * d.roofline_us)) AS slowest_us
    FROM internal.descriptions AS d
    JOIN stored.devices AS v USING (device)
    LEFT JOIN conflicts AS c USING (collection, kind, signature_id)
    WHERE NOT d.over_budget
),

-- Only descriptions whose least or greatest time is in doubt need their rows read. Those two
-- times cover only the slowest chip of a call that chips share.
to_check AS (
    SELECT * FROM limits
    WHERE min_us < fastest_us OR min_us = 0 OR max_us > slowest_us OR least_us IS NOT NULL
        OR chips_share_calls
),

checked AS (
    SELECT
        d.*, r.line, r.op_name, r.duration_us,
        CASE
            WHEN r.duration_us = 0 OR r.duration_us > d.slowest_us THEN 'absurd_duration'
            WHEN r.duration_us < d.fastest_us THEN 'faster_than_light'
            WHEN r.duration_us >= d.least_us THEN 'conflicting_duplicate'
        END AS reason
    FROM stored.rows AS r
    JOIN to_check AS d USING (source_id, description_id)
)

SELECT
    collection, source, line, device, reason,
    CASE reason
        WHEN 'absurd_duration' THEN printf('no op of this kind takes %g us', duration_us)
        WHEN 'faster_than_light'
            THEN printf('took %g us, but %s needs at least %g us', duration_us, device, fastest_us)
        ELSE printf('the collection gives this signature times from %g to %g us', least_us, most_us)
    END AS detail,
    op_name, op_type, op_class, signature_id, input_shapes, duration_us, sol_us,
    sol_us / nullif(duration_us, 0) AS efficiency,
    traffic_bytes, basis
FROM checked
WHERE reason IS NOT NULL
