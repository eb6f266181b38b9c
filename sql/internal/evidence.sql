-- One row per device, software stack and op class that has measurements. The digest changes with
-- any file that holds them, and with the profile or the model behind their roofline times.
WITH files AS (
    SELECT DISTINCT
        s.device, s.workload, s.version, p.op_class,
        concat_ws(' ', s.digest, p.profile_version, p.model_version) AS state
    FROM stored.descriptions AS d
    JOIN stored.prices AS p USING (source_id, description_id)
    JOIN internal.sources AS s USING (source_id)
    WHERE d.time_us > 0
)

SELECT device, workload, version, op_class, md5(string_agg(state, ',' ORDER BY state)) AS evidence
FROM files
GROUP BY ALL
