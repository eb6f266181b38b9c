SELECT
    reason,
    count(*) AS rows,
    sum(duration_us) AS time_us,
    arg_min(concat(source, ':', line, ': ', left(detail, 120)), (source, line)) AS first
FROM rejected
WHERE source IN (SELECT unnest($sources))
GROUP BY reason
ORDER BY reason
