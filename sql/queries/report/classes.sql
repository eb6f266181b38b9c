-- The kept time of the trace $name by op class.
SELECT
    op_class, sum(calls)::BIGINT AS calls, sum(time_us) AS total_us, sum(share) AS share,
    sum(roofline_us) AS roofline_total_us,
    sum(headroom_us) AS headroom_total_us,
    roofline_total_us + headroom_total_us AS priced_us,
    sum(h.efficiency * (roofline_us + headroom_us)) AS sol_us,
    sol_us / nullif(priced_us, 0) AS efficiency
FROM hotspots AS h
WHERE collection = $name
GROUP BY op_class
ORDER BY total_us DESC NULLS LAST, op_class
