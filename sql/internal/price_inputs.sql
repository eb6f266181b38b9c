-- One row per description: the inputs of the `price` macro, and its calls' totals.
SELECT
    collection, kind, signature_id, op_type, input_shapes, over_budget,
    rows, calls, measured_calls, time_us, roofline_us AS own_roofline_us,
    device, op_class, compute_dtype, vector_dtype, math_fidelity, work_basis, work_detail,
    collective, group_size, message_bytes, placement, too_large,
    hbm_bytes, traffic_bytes, matrix_flops, vector_flops,
    logical_hbm_bytes, logical_traffic_bytes, logical_matrix_flops, logical_vector_flops
FROM internal.descriptions
