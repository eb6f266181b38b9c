-- One row per cell of the vendor's other columns, such as hardware counters.
-- name: The column's name in the file.
-- value: The cell as a number, where it is one.
-- text: The cell of a column that is not known to hold numbers.
WITH
cells AS (
    SELECT
        s.collection, s.source, r.line,
        unnest(s.number_names) AS name,
        unnest(r.numbers[:len(s.number_names)]) AS value,
        NULL::VARCHAR AS text
    FROM stored.rows AS r
    JOIN internal.sources AS s USING (source_id)

    UNION ALL

    SELECT
        s.collection, s.source, r.line,
        unnest(s.text_names),
        NULL,
        nullif(trim(unnest(r.texts[:len(s.text_names)])), 'N/A')
    FROM stored.rows AS r
    JOIN internal.sources AS s USING (source_id)
)

SELECT collection, source, line, name, coalesce(value, try_cast(text AS DOUBLE)) AS value, text
FROM cells
WHERE NOT isnan(value) OR text <> ''
