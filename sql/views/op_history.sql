-- One row per signature and collection, along the history of one workload on one device.
-- sequence: The collection's place in the history, by date, then version, then name.
-- mean_us: The mean call. For a collective it is the transfer time, without waiting.
-- baseline_us: The median of mean_us over the ten collections before; the last three, after a fall.
-- change: mean_us over baseline_us, less 1.
-- noise: Relative standard deviation of mean_us over those collections.
-- regressed: Whether mean_us rose here by at least 3%, and by more than the noise explains.
WITH
version_dates AS (
    SELECT (workload, device, kind) AS history, version, min(date) AS first, max(date) AS last
    FROM collections
    GROUP BY ALL
),

timeline AS (
    SELECT
        c.collection, c.kind, c.workload, c.version, c.date,
        -- A version that follows another continues its history. Versions whose dates overlap each
        -- have a track of their own.
        CASE WHEN EXISTS (
            FROM version_dates AS own
            JOIN version_dates AS other ON other.history IS NOT DISTINCT FROM own.history
            WHERE own.history IS NOT DISTINCT FROM (c.workload, c.device, c.kind)
                AND own.version IS NOT DISTINCT FROM c.version
                AND other.version IS DISTINCT FROM own.version
                AND other.first < own.last AND own.first < other.last
        ) THEN coalesce(c.version, '') END AS track,
        row_number() OVER (
            PARTITION BY c.workload, c.device, c.kind
            ORDER BY c.date NULLS FIRST, natural_order(c.version) NULLS FIRST,
                natural_order(c.collection), c.collection
        ) AS sequence
    FROM collections AS c
),

transfers AS (
    SELECT collection, signature_id,
        avg(transfer_us) AS mean_us, stddev_samp(transfer_us) AS spread_us
    FROM collectives
    GROUP BY ALL
),

points AS (
    SELECT
        s.* REPLACE (
            if(s.op_class = 'collective', t.mean_us, s.mean_us) AS mean_us,
            if(s.op_class = 'collective', t.spread_us, s.spread_us) AS spread_us
        ),
        timeline.* EXCLUDE (collection, kind)
    FROM internal.signatures AS s
    JOIN timeline USING (collection, kind)
    LEFT JOIN transfers AS t USING (collection, signature_id)
),

-- `level` is the logarithm of the mean call, and `move` its change since the collection before.
moves AS (
    SELECT *, ln(nullif(mean_us, 0)) AS level, level - lag(level IGNORE NULLS) OVER series AS move
    FROM points
    WINDOW series AS (PARTITION BY workload, device, kind, track, signature_id ORDER BY sequence)
),

past AS (
    SELECT
        *,
        count(level) OVER recent AS nights,
        median(level) OVER recent AS long_level,
        median(level) OVER (series ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING) AS short_level,
        -- The median move ignores an earlier step, which would otherwise hide the next one.
        if(nights > 5, 2 * median(abs(move)) OVER recent, NULL) AS robust_noise,
        least(stddev_samp(level) OVER recent, robust_noise) AS noise
    FROM moves
    WINDOW series AS (PARTITION BY workload, device, kind, track, signature_id ORDER BY sequence),
        recent AS (series ROWS BETWEEN 10 PRECEDING AND 1 PRECEDING)
),

tested AS (
    SELECT
        *,
        count(noise) OVER tonight AS tests,
        -- After an improvement, the better level is the one to keep.
        least(long_level, short_level + 2 * noise) AS baseline,
        -- What this signature's noise would be if each call were as noisy as is usual here.
        1.1 * median(noise * sqrt(measured_calls)) OVER tonight / sqrt(measured_calls)
            AS usual_noise,
        if(nights >= 3, (level - baseline) / sqrt(1 + 1 / nights), NULL) AS rise
    FROM past
    WINDOW tonight AS (PARTITION BY collection)
),

scored AS (
    SELECT
        *,
        -- A signature that is about as noisy as the rest is also tested against their noise,
        -- which rests on more measurements.
        least(
            t_tail(rise / greatest(noise, 0.003), nights - 1),
            CASE WHEN tests >= 8 AND noise <= 2.5 * usual_noise
                THEN t_tail(rise / greatest(noise, usual_noise, 0.002), nights + 8)
            END
        ) AS p_value
    FROM tested
)

SELECT
    workload, device, kind, sequence, collection, date, version, signature_id, op_type, op,
    op_class, input_shapes, calls, time_us, mean_us, spread_us, over_budget,
    exp(baseline) AS baseline_us,
    exp(level - baseline) - 1 AS change,
    noise,
    coalesce(change >= 0.03 AND move >= (level - baseline) / 2 AND p_value <= 0.02 / tests, false)
        AS regressed
FROM scored
