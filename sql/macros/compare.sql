-- One row per signature of two collections, by time added. Times are per rank.
-- `threshold` is the least change, in percent, that is worth a verdict.
CREATE MACRO compare(base_name, new_name, threshold := 2) AS TABLE
WITH
sides AS (
    SELECT side, c.*
    FROM (VALUES ('base', base_name), ('new', new_name)) AS named (side, collection)
    JOIN collections AS c USING (collection)
),

chosen AS (
    SELECT side, ranks, d.*
    FROM internal.descriptions AS d
    JOIN sides USING (collection, kind)
    WHERE d.collection IN (base_name, new_name)
),

totals AS (
    SELECT
        side, signature_id,
        min(op_type) AS op_type, min(op) AS op, min(op_class) AS op_class,
        min(input_shapes) AS input_shapes, min(input_dtypes) AS input_dtypes,
        bool_or(over_budget) AS over_budget,
        -- A benchmark table gives one time for a signature, however often it lists it.
        if(kind = 'table', 1, sum(chosen.calls) / ranks) AS calls,
        -- A call without a time is taken to be like the others, not to be free.
        sum(time_us) / nullif(sum(measured_calls), 0) AS mean_us
    FROM chosen
    GROUP BY side, signature_id, kind, ranks
),

-- A collective is tested on its transfer time, since waiting is another op's fault.
samples AS (
    SELECT side, signature_id, r.duration_us AS us, r.rank, r.start_ns, d.source, r.line
    FROM stored.rows AS r
    JOIN chosen AS d USING (source_id, description_id)
    WHERE r.counted AND d.op_class <> 'collective' AND r.duration_us > 0

    UNION ALL

    SELECT side, signature_id, transfer_us, NULL, start_ns, source, line
    FROM collectives AS c
    JOIN sides USING (collection, kind)
    WHERE c.collection IN (base_name, new_name) AND transfer_us > 0
),

numbered AS (
    SELECT side, signature_id, us, row_number() OVER in_order AS call_number
    FROM samples
    WINDOW in_order AS (PARTITION BY side, signature_id ORDER BY rank, start_ns, source, line)
),

pairs AS (
    SELECT
        signature_id,
        max(us) FILTER (side = 'base') AS base_us,
        max(us) FILTER (side = 'new') AS new_us
    FROM numbered
    GROUP BY signature_id, call_number
),

moments AS (
    SELECT
        signature_id,
        count(base_us) AS base_n, count(new_us) AS new_n, least(base_n, new_n) AS n,
        avg(new_us) - avg(base_us) AS mean_rise_us,
        avg(new_us) / avg(base_us) - 1 AS change,
        avg(ln(new_us)) - avg(ln(base_us)) AS log_change,
        var_samp(ln(base_us)) / base_n AS base_variance,
        var_samp(ln(new_us)) / new_n AS new_variance,
        var_samp(ln(new_us / base_us)) / base_n AS paired_variance
    FROM pairs
    GROUP BY signature_id
),

-- The variance of one call, estimated robustly from all signatures' changes, if there are enough.
pooled AS (
    SELECT greatest(0.02, 1.4826 * mad(log_change * sqrt(n))) ^ 2 AS call_variance
    FROM moments
    HAVING count(log_change) >= 8
),

variances AS (
    SELECT
        *,
        -- With equal counts, the nth calls are the same layer. Pairing them takes out the layers'
        -- own differences; otherwise the test is Welch's. No timer is better than 0.5% a call.
        CASE WHEN n > 1 THEN greatest(
            if(base_n = new_n, paired_variance, base_variance + new_variance), 0.005 ^ 2 / n
        ) END AS own_variance,
        -- Up to five calls say little of their spread, so they are also tested against the pooled
        -- variance, or without one against a generous 15%.
        CASE
            WHEN n = 1 THEN call_variance
            WHEN n BETWEEN 2 AND 5
                THEN greatest(own_variance, coalesce(call_variance, 0.15 ^ 2) / n)
        END AS pooled_variance
    FROM moments
    LEFT JOIN pooled ON true
),

tested AS (
    SELECT
        *,
        2 * least(
            t_tail(log_change / sqrt(own_variance), nullif(greatest(n - 1, 0), 0)),
            t_tail(log_change / sqrt(pooled_variance), 5)
        ) AS p_value,
        -- The Benjamini-Hochberg cutoff, for a false discovery rate of 1%.
        0.01 * count(p_value) OVER (ORDER BY p_value) / count(p_value) OVER () AS cutoff
    FROM variances
),

corrected AS (
    SELECT *, p_value <= max(p_value) FILTER (p_value <= cutoff) OVER () AS significant
    FROM tested
),

joined AS (
    SELECT
        signature_id,
        coalesce(n.op_type, b.op_type, n.op, b.op) AS op_type,
        coalesce(n.op_class, b.op_class) AS op_class,
        coalesce(n.input_shapes, b.input_shapes) AS input_shapes,
        coalesce(n.input_dtypes, b.input_dtypes) AS input_dtypes,
        CASE
            WHEN b.over_budget OR n.over_budget THEN 'over_budget'
            WHEN b.side IS NULL THEN 'added'
            WHEN n.side IS NULL THEN 'removed'
            WHEN t.significant AND t.change >= threshold / 100 AND t.log_change > 0 THEN 'slower'
            WHEN t.significant AND t.change <= -threshold / 100 AND t.log_change < 0 THEN 'faster'
            WHEN abs(n.mean_us / b.mean_us - 1) < threshold / 100 THEN 'unchanged'
            WHEN n.op_class = 'collective' AND abs(t.change) < threshold / 100 THEN 'unchanged'
            ELSE 'inconclusive'
        END AS verdict,
        coalesce(b.calls, 0) AS base_calls,
        coalesce(n.calls, 0) AS new_calls,
        b.mean_us AS base_mean_us,
        n.mean_us AS new_mean_us,
        if(base_calls = 0, 0, b.calls * b.mean_us) AS base_us,
        if(new_calls = 0, 0, n.calls * n.mean_us) AS new_us,
        base_calls > 0 AND new_calls > 0 AS in_both,
        t.change, t.p_value, t.mean_rise_us
    FROM (FROM totals WHERE side = 'base') AS b
    FULL JOIN (FROM totals WHERE side = 'new') AS n USING (signature_id)
    LEFT JOIN corrected AS t USING (signature_id)
)

SELECT
    signature_id, op_type, op_class, input_shapes, input_dtypes, verdict,
    new_us - base_us AS delta_us,
    change, p_value, base_calls, new_calls, base_mean_us, new_mean_us, base_us, new_us,
    if(in_both, (new_mean_us - base_mean_us) * new_calls, 0) AS speed_us,
    if(in_both, (new_calls - base_calls) * base_mean_us, 0) AS call_count_us,
    if(base_calls = 0, new_us, 0) AS added_us,
    if(new_calls = 0, 0 - base_us, 0) AS removed_us,
    if(op_class = 'collective' AND in_both, speed_us - mean_rise_us * new_calls, 0) AS waiting_us,
    base_us / base_steps AS base_per_step_us,
    new_us / new_steps AS new_per_step_us,
    new_per_step_us - base_per_step_us AS delta_per_step_us
FROM joined
CROSS JOIN (SELECT steps AS base_steps FROM sides WHERE side = 'base')
CROSS JOIN (SELECT steps AS new_steps FROM sides WHERE side = 'new')
ORDER BY delta_us DESC NULLS LAST, signature_id
