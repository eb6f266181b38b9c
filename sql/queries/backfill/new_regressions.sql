SELECT collection, op_type, input_shapes, baseline_us, mean_us, change, delta_us
FROM regressions
WHERE collection IN (SELECT unnest($collections))
ORDER BY delta_us DESC
LIMIT 100
