-- One row per collective call, matched across the ranks that the lake has; or per benchmark row.
-- source: The file of the call's fastest rank.
-- ranks_seen: Ranks or chips whose rows were matched.
-- min_us: The fastest rank's time.
-- max_us: The slowest rank's time.
-- transfer_us: Time spent moving data: the least of the ranks' times and of the link time that the
--   profiler saw. NULL for one rank of a trace without link time, whose waiting cannot be told.
-- wait_us: The rest of the slowest rank's time.
-- algorithm_bytes_per_s: The whole tensor's size over transfer_us, as nccl-tests defines it.
-- bus_bytes_per_s: That rate as each link sees it, which can be held against link bandwidth.
-- efficiency: sol_us over transfer_us.
WITH
listed AS (
    SELECT
        d.collection, d.source, d.kind, d.device, d.signature_id, d.collective, d.group_size,
        d.message_bytes, d.placement, d.collective_us, d.roofline_us, d.sol_us, d.basis,
        d.over_budget, r.line, r.step, r.call_id, r.op_name, r.start_ns, r.duration_us, r.link_us,
        -- A row without a call id matches no other.
        coalesce(r.call_id, concat(r.source_id, ':', r.line)) AS call,
        row_number() OVER (
            PARTITION BY d.collection, r.rank, r.step, r.call_id ORDER BY r.start_ns, r.line
        ) * (r.call_id IS NOT NULL)::INTEGER AS occurrence
    FROM stored.rows AS r
    JOIN internal.descriptions AS d USING (source_id, description_id)
    WHERE d.op_class = 'collective'
),

matched AS (
    SELECT
        collection, kind, device, step, call_id, collective, placement,
        first(struct_pack(source, line, op_name) ORDER BY duration_us, source, line) AS fastest,
        -- The call's size and modelled times are those of the rank that recorded the largest size.
        first(
            struct_pack(signature_id, group_size, message_bytes, collective_us, roofline_us, sol_us,
                basis, over_budget)
            ORDER BY message_bytes DESC NULLS LAST, signature_id
        ) AS sized,
        min(start_ns) AS start_ns,
        count(*) AS ranks_seen,
        min(duration_us) AS min_us,
        max(duration_us) AS max_us,
        CASE
            WHEN kind = 'table' OR count(*) > 1 OR count(link_us) > 0
            THEN least(min(duration_us), min(link_us))
        END AS transfer_us
    FROM listed
    GROUP BY collection, kind, device, step, call_id, collective, placement, call, occurrence
)

SELECT
    collection, fastest.source AS source, fastest.line AS line, kind, device, step, call_id,
    fastest.op_name AS op_name, sized.signature_id AS signature_id, collective,
    sized.group_size AS group_size, sized.message_bytes AS message_bytes, placement, start_ns,
    ranks_seen, min_us, max_us, transfer_us,
    max_us - transfer_us AS wait_us,
    1e6 * message_bytes * if(collective = 'all_gather', group_size, 1) / nullif(transfer_us, 0)
        AS algorithm_bytes_per_s,
    algorithm_bytes_per_s * CASE
        WHEN collective IN ('broadcast', 'send_recv') THEN 1
        ELSE if(collective = 'all_reduce', 2, 1) * (group_size - 1) / group_size
    END AS bus_bytes_per_s,
    sized.collective_us AS collective_us, sized.roofline_us AS roofline_us, sized.sol_us AS sol_us,
    sol_us / nullif(transfer_us, 0) AS efficiency,
    sized.basis AS basis, sized.over_budget AS over_budget
FROM matched
