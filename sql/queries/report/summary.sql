-- The labels, health and device of the collection $name, in one row.
WITH work AS (
    SELECT
        count(DISTINCT signature_id) FILTER (NOT over_budget) AS signatures,
        sum(calls) FILTER (NOT over_budget) AS calls,
        sum(measured_calls) FILTER (NOT over_budget) AS measured_calls,
        count(*) FILTER (hbm_bytes IS NOT NULL OR too_large) > 0 AS has_footprints,
        max(budget_bytes) AS budget_bytes,
        median(sol_us * measured_calls / nullif(time_us, 0))
            FILTER (priced AND NOT over_budget) AS median_efficiency
    FROM internal.descriptions
    WHERE collection = $name
)

SELECT
    c.*, h.* EXCLUDE (collection, device, sources, rows_read), work.*,
    d.description, d.memory_bytes, d.memory_bandwidth_bytes_per_s, d.matrix_peaks, d.vector_peaks,
    d.compute_efficiency, d.memory_efficiency,
    (SELECT count(*) > 1 FROM collections WHERE workload IS NOT DISTINCT FROM c.workload
        AND device = c.device AND kind = c.kind) AS has_history
FROM collections AS c
JOIN (FROM collection_health WHERE collection = $name) AS h USING (collection)
JOIN devices AS d ON d.device = c.device
CROSS JOIN work
