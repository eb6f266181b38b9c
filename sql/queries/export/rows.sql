-- One row per signature that the collection $name exports, in order of first appearance.
-- `readings` has the mean of each of the vendor's columns that $counters names, in that order.
WITH
files AS (
    SELECT
        source_id, source, kind,
        list_position(text_names, 'OP State') AS state_at,
        coalesce(list_position(text_names, 'Accelerator Core'),
            list_position(text_names, 'Task Type')) AS core_at,
        [
            coalesce(list_position(number_names, counter),
                list_position(number_names, 'Average ' || counter),
                list_position(number_names, 'Profiling Average ' || counter))
            FOR counter IN $counters
        ] AS counters_at,
        coalesce(list_position(number_names, 'Median Duration(us)'),
            list_position(number_names, 'Profiling Median Duration(us)')) AS median_at,
        coalesce(list_position(number_names, 'Std Duration(us)'),
            list_position(number_names, 'Profiling Std Duration(us)')) AS std_at
    FROM internal.sources
    WHERE collection = $name
),

described AS (
    SELECT
        f.*, description_id, p.signature_id, coalesce(d.op, '') AS op, d.attributes,
        d.input_shapes, d.input_dtypes, d.input_formats, d.input_logical_shapes, d.input_on_chip,
        d.output_shapes, d.output_dtypes, d.output_formats, d.output_logical_shapes,
        d.output_on_chip, d.math_fidelity, d.collective, d.group_size, d.message_bytes, d.placement
    FROM stored.descriptions AS d
    JOIN files AS f USING (source_id)
    JOIN stored.prices AS p USING (source_id, description_id)
    WHERE NOT p.over_budget AND d.input_shapes IS NOT NULL
        AND (d.output_shapes IS NOT NULL OR kind = 'table')
),

calls AS MATERIALIZED (
    SELECT
        signature_id, kind, source_id, description_id, duration_us,
        dense_rank() OVER (ORDER BY source, line) AS place,
        nullif(trim(texts[state_at]), '') AS state,
        nullif(trim(texts[core_at]), '') AS core,
        [numbers[position] FOR position IN counters_at] AS readings,
        numbers[median_at] AS median_us,
        numbers[std_at] AS std_us
    FROM stored.rows AS r
    JOIN described USING (source_id, description_id)
    WHERE r.counted
),

-- Sums run in the file's order, as msmodeling's do, so that the last digit is the same.
timed AS (
    SELECT
        signature_id,
        min(place) AS place,
        arg_min(source_id, calls.place) AS source_id,
        arg_min(description_id, calls.place) AS description_id,
        arg_min(state, calls.place) AS state,
        arg_min(core, calls.place) AS core,
        count(*) AS calls,
        sum(duration_us ORDER BY calls.place) / count(duration_us) AS mean_us,
        -- A table's row is already a summary. Its spread is what it states, or else unknown.
        bool_and(kind = 'table') AND count(duration_us) = 1 AS is_summary,
        max(calls.median_us) FILTER (duration_us > 0) AS stated_median_us,
        max(calls.std_us) FILTER (duration_us > 0) AS stated_std_us,
        coalesce(if(is_summary, stated_median_us, NULL), median(duration_us)) AS median_us,
        if(is_summary, stated_std_us, stddev_pop(duration_us)) AS std_us
    FROM calls
    GROUP BY signature_id
),

cells AS (
    SELECT signature_id, place, unnest(readings) AS reading,
        generate_subscripts(readings, 1) AS counter
    FROM calls
    WHERE list_count(readings) > 0
),

means AS (
    SELECT signature_id, counter,
        sum(reading ORDER BY place) FILTER (isfinite(reading))
            / count(*) FILTER (isfinite(reading)) AS mean
    FROM cells
    GROUP BY ALL
),

counter_means AS (
    SELECT signature_id, list(mean ORDER BY counter) AS readings FROM means GROUP BY ALL
)

SELECT
    op, state, core, input_shapes, input_dtypes, input_formats,
    output_shapes, output_dtypes, output_formats, calls, mean_us, median_us, std_us, readings,
    attributes, math_fidelity, collective, group_size, message_bytes, placement,
    input_logical_shapes, input_on_chip, output_logical_shapes, output_on_chip
FROM timed
JOIN described USING (source_id, description_id, signature_id)
LEFT JOIN counter_means USING (signature_id)
ORDER BY place
