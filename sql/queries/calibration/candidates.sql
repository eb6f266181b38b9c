-- The roofline time of each op in `work` on each of the `candidates`, which are named by number.
WITH tried AS (
    SELECT work.* EXCLUDE (compute_us, memory_us, collective_us, roofline_us, basis), device
    FROM work CROSS JOIN candidates
)

SELECT roofline_us
FROM price('tried', 'candidates', 'peaks', 'collective_costs')
ORDER BY device::INTEGER, position
