-- One row per device profile that the lake knows.
-- device: The device profile's name.
-- matrix_peaks: Dense FLOP/s of the matrix units, by dtype or math fidelity.
-- vector_peaks: The same for the vector units.
WITH
peaks AS (
    SELECT device, unit, map_from_entries(list((dtype, flops_per_s) ORDER BY dtype)) AS by_dtype
    FROM stored.peaks
    GROUP BY ALL
)

SELECT
    device, vendor, architecture, description, builtin, profile_version,
    peak_16bit_flops_per_s, matrix.by_dtype AS matrix_peaks, vector.by_dtype AS vector_peaks,
    memory_bytes, memory_bandwidth_bytes_per_s, l2_bytes, compute_efficiency, memory_efficiency,
    matrix_static_us, vector_static_us, communication_static_us,
    max_ranks, interconnect, sm_count, sources
FROM stored.devices
LEFT JOIN (FROM peaks WHERE unit = 'matrix') AS matrix USING (device)
LEFT JOIN (FROM peaks WHERE unit = 'vector') AS vector USING (device)
