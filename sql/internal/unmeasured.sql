-- One row per kept description that has a row without a time, with all that is known about its
-- time on that device and software stack. `due` says that `calibrate` would change it.
SELECT
    w.*,
    m.times_us,
    now.evidence IS NOT NULL AS has_evidence,
    e.predicted_us, e.low_us, e.high_us, e.refusal,
    m.times_us IS NULL AND has_evidence AND w.priced AND w.roofline_us > 0
        AND e.evidence IS DISTINCT FROM now.evidence AS due
FROM internal.descriptions AS w
LEFT JOIN internal.timings AS m
    ON m.device = w.device AND m.signature_id = w.signature_id
    AND m.workload IS NOT DISTINCT FROM w.workload AND m.version IS NOT DISTINCT FROM w.version
LEFT JOIN internal.evidence AS now
    ON now.device = w.device AND now.op_class = w.op_class
    AND now.workload IS NOT DISTINCT FROM w.workload AND now.version IS NOT DISTINCT FROM w.version
LEFT JOIN stored.estimates AS e
    ON e.device = w.device AND e.signature_id = w.signature_id
    AND e.workload IS NOT DISTINCT FROM w.workload AND e.version IS NOT DISTINCT FROM w.version
WHERE NOT w.over_budget AND w.measured_calls < w.calls
