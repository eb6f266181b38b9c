-- One row per kept call in a trace. A call that several chips ran together is its slowest
--   chip's row.
-- chips: Chips that ran the call.
-- min_us: The fastest chip's time.
WITH
shared AS (
    SELECT s.source, r.call_id, count(*) AS chips, min(r.duration_us) AS min_us
    FROM stored.rows AS r
    JOIN internal.sources AS s USING (source_id)
    WHERE s.chips_share_calls AND r.reason IS NULL
    GROUP BY ALL
)

SELECT
    o.collection, o.source, o.line, o.device, o.rank, o.step, o.call_id,
    o.op_name, o.op_type, o.op, o.op_class, o.signature_id, o.input_shapes, o.collective,
    coalesce(shared.chips, 1) AS chips,
    o.start_ns, o.duration_us,
    coalesce(shared.min_us, o.duration_us) AS min_us,
    o.roofline_us, o.sol_us, o.bound, o.efficiency, o.basis
FROM ops AS o
LEFT JOIN shared USING (source, call_id)
WHERE o.kind = 'trace' AND o.counted
