-- The calls of the collection $name that `export_rows` leaves out, by cause.
WITH by_type AS (
    SELECT
        CASE
            WHEN over_budget THEN 'over budget'
            WHEN input_shapes IS NULL THEN 'without input shapes'
            WHEN output_shapes IS NULL AND kind = 'trace' THEN 'without output shapes'
        END AS cause,
        coalesce(op_type, op) AS op_type,
        sum(calls) AS calls
    FROM internal.descriptions
    WHERE collection = $name
    GROUP BY 1, 2
)

SELECT cause, sum(calls)::BIGINT AS calls,
    list(op_type ORDER BY by_type.calls DESC, op_type) AS op_types
FROM by_type
WHERE cause IS NOT NULL
GROUP BY cause
HAVING sum(calls) > 0
ORDER BY cause
