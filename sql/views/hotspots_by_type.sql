-- One row per collection and op type: `hotspots`, totalled.
-- op_type: The vendor's op type, or the kernel's name where there is none.
-- signatures: Distinct signatures.
-- time_us: Measured time of the calls, summed over ranks.
-- roofline_us: The modelled calls' total time at the roofline.
-- efficiency: The modelled calls' total sol_us over their time.
-- bound: What limits the costliest signature.
SELECT
    collection, device,
    row_number() OVER (PARTITION BY collection
        ORDER BY sum(h.time_us) DESC, coalesce(h.op_type, op)) AS place,
    coalesce(h.op_type, op) AS op_type,
    arg_max(op_class, h.time_us) AS op_class,
    count(*) AS signatures,
    sum(h.calls)::BIGINT AS calls,
    sum(h.time_us) AS time_us,
    sum(time_per_rank_us) AS time_per_rank_us,
    sum(share) AS share,
    min(min_us) AS min_us,
    max(max_us) AS max_us,
    sum(h.roofline_us) AS roofline_us,
    sum(h.headroom_us) AS headroom_us,
    sum(h.efficiency * (h.roofline_us + h.headroom_us))
        / nullif(sum(h.roofline_us + h.headroom_us), 0) AS efficiency,
    arg_max(bound, h.time_us) AS bound
FROM hotspots AS h
GROUP BY collection, device, coalesce(h.op_type, op)
ORDER BY collection, place
