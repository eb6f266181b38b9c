-- The largest footprints of the collection $name: some that the budget dropped, then some it kept.
SELECT coalesce(op_type, op) AS op_type, op_class,
    input_shapes, input_dtypes, rows, hbm_bytes, over_budget
FROM internal.signatures
WHERE collection = $name AND (hbm_bytes IS NOT NULL OR over_budget)
QUALIFY 5 >= row_number()
    OVER (PARTITION BY over_budget ORDER BY hbm_bytes DESC NULLS FIRST, signature_id)
ORDER BY hbm_bytes DESC NULLS FIRST, signature_id
LIMIT 8
