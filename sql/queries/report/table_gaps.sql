-- The signatures of the benchmark table $name that are furthest above their roofline time.
SELECT
    coalesce(op_type, op) AS op_type, op_class, input_shapes, input_dtypes, attributes,
    mean_us, bound, basis, total_roofline_us / measured_calls AS roofline_us,
    priced_us / total_roofline_us AS ratio
FROM internal.signatures
WHERE collection = $name AND NOT over_budget AND total_roofline_us > 0 AND op_class <> 'collective'
QUALIFY row_number() OVER (PARTITION BY op ORDER BY ratio DESC, signature_id) <= 4
ORDER BY ratio DESC, signature_id
LIMIT 12
