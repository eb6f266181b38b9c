-- One row per collection and signature, for the kept calls of traces; the costliest first.
-- place: 1 for the collection's costliest.
-- time_us: Measured time of the calls, summed over ranks.
-- time_per_rank_us: time_us over the collection's ranks.
-- share: Its part of the collection's time.
-- mean_us: The mean call.
-- spread_us: The calls' sample standard deviation.
-- roofline_us: The calls' total time at the roofline. NULL for an op that no family covers.
-- headroom_us: What reaching the roofline would save; negative where the calls beat it. For a
--   collective it includes waiting for other ranks, which `collectives` separates.
-- efficiency: The calls' total sol_us over their time.
SELECT
    collection, device,
    row_number() OVER (PARTITION BY collection ORDER BY time_us DESC, signature_id) AS place,
    signature_id, op_type, op, op_class, input_shapes, input_dtypes, calls, time_us,
    time_us / c.ranks AS time_per_rank_us,
    time_us / nullif(sum(time_us) OVER (PARTITION BY collection), 0) AS share,
    mean_us, spread_us, min_us, max_us,
    total_roofline_us AS roofline_us,
    priced_us - total_roofline_us AS headroom_us,
    total_sol_us / nullif(priced_us, 0) AS efficiency,
    bound, basis
FROM internal.signatures AS s
JOIN collections AS c USING (collection, device)
WHERE s.kind = 'trace' AND NOT over_budget AND calls > 0
ORDER BY collection, place
