-- One row per collection, signature and target device, for traces and tables, over budget or not.
-- target_device: The device that it is modelled on.
-- fits: Whether the footprint is within the target's memory. NULL where it is not known.
-- roofline_us: The mean call's roofline time on the target.
-- own_roofline_us: The same on the device that it ran on.
-- mean_us: The mean measured call, on the device that it ran on.
WITH described AS (FROM internal.price_inputs)

SELECT
    collection, signature_id, own_device AS device, p.device AS target_device,
    min(op_type) AS op_type, min(op_class) AS op_class, min(input_shapes) AS input_shapes,
    sum(p.calls)::BIGINT AS calls,
    sum(time_us) / nullif(sum(measured_calls), 0) AS mean_us,
    weighted_avg(own_roofline_us, rows) AS own_roofline_us,
    weighted_avg(roofline_us, rows) AS roofline_us,
    min(bound) AS bound, max(hbm_bytes) AS hbm_bytes, bool_and(fits) AS fits,
    weakest_basis(basis) AS basis, max(basis_detail) AS basis_detail
FROM project('described') AS p
GROUP BY collection, signature_id, own_device, p.device
