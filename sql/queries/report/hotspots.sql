-- The costliest signatures of the trace $name.
SELECT
    h.* REPLACE (coalesce(op_type, op) AS op_type),
    (SELECT max(message_bytes) FROM internal.descriptions AS d
        WHERE d.collection = $name AND d.signature_id = h.signature_id) AS message_bytes
FROM hotspots AS h
WHERE collection = $name AND time_us IS NOT NULL
ORDER BY place
LIMIT 12
