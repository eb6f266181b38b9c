-- One row per input row that is not kept.
SELECT
    s.collection, s.source, r.line, r.reason, r.detail, r.op_name,
    NULL::VARCHAR AS op_type, NULL::VARCHAR AS signature_id, NULL::BIGINT[][] AS input_shapes,
    NULL::BIGINT AS hbm_bytes, NULL::BIGINT AS budget_bytes, r.duration_us,
    coalesce(r.rule, r.reason) AS rule  -- Rows that landed in lake format 1 have only a reason.
FROM stored.rows AS r
JOIN internal.sources AS s USING (source_id)
WHERE r.reason IS NOT NULL

UNION ALL

SELECT
    d.collection, d.source, r.line, 'over_budget',
    CASE
        WHEN d.too_large THEN 'its footprint does not fit in 64 bits'
        ELSE concat('needs ', format_bytes(d.hbm_bytes),
            '; the budget is ', format_bytes(d.budget_bytes))
    END,
    r.op_name, d.op_type, d.signature_id, d.input_shapes,
    d.hbm_bytes, d.budget_bytes, r.duration_us,
    if(d.too_large, 'footprint_overflow', 'over_budget')
FROM stored.rows AS r
JOIN internal.descriptions AS d USING (source_id, description_id)
WHERE d.over_budget
