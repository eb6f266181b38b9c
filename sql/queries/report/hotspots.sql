-- The costliest signatures of the trace $name.
SELECT h.* REPLACE (coalesce(op_type, op) AS op_type), message_bytes
FROM hotspots AS h
JOIN (
    SELECT signature_id, max(message_bytes) AS message_bytes
    FROM internal.descriptions
    WHERE collection = $name
    GROUP BY ALL
) USING (signature_id)
WHERE collection = $name AND time_us IS NOT NULL
ORDER BY place
LIMIT 12
