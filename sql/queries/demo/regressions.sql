-- The regressions in the history that the collection $name belongs to.
SELECT r.date, r.version, op_type, input_shapes, baseline_us, mean_us,
    printf('%+.0f%%', 100 * change) AS change
FROM regressions AS r
SEMI JOIN (FROM collections WHERE collection = $name) USING (workload, device)
