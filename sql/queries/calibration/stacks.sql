-- Each device and software stack that has measurements, and whether it has rows that await a
-- prediction from them.
SELECT
    e.device, e.workload, e.version,
    EXISTS (
        FROM internal.unmeasured AS u
        WHERE u.device = e.device AND u.due
            AND u.workload IS NOT DISTINCT FROM e.workload
            AND u.version IS NOT DISTINCT FROM e.version
    ) AS due
FROM (SELECT DISTINCT device, workload, version FROM internal.evidence) AS e
ORDER BY ALL
