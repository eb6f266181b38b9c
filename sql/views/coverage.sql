-- One row per collection and op type: how much of the kept time in traces is modelled.
-- op_type: The vendor's op type, or the kernel's name where there is none.
-- time_us: Measured time of the calls, summed over ranks.
-- exact_us: The time whose model is exact.
-- lower_bound_us: The time whose model gives a lower bound.
-- assumed_us: The time whose model rests on an assumption.
-- unpriced_us: The time that is not modelled, or has only the memory bound of an unknown op.
-- priced_share: The part of the time that is modelled.
-- collection_priced_share: The same for the whole collection.
WITH
by_type AS (
    SELECT
        collection,
        coalesce(op_type, op) AS op_type,
        arg_max(op_class, d.time_us) AS op_class,
        sum(calls)::BIGINT AS calls,
        sum(d.time_us) AS time_us,
        coalesce(sum(d.time_us) FILTER (priced AND basis = 'exact'), 0) AS exact_us,
        coalesce(sum(d.time_us) FILTER (priced AND basis = 'lower_bound'), 0) AS lower_bound_us,
        coalesce(sum(d.time_us) FILTER (priced AND basis = 'assumed'), 0) AS assumed_us,
        coalesce(sum(d.time_us) FILTER (NOT priced), 0) AS unpriced_us
    FROM internal.descriptions AS d
    WHERE kind = 'trace' AND NOT over_budget
    GROUP BY 1, 2
)

SELECT
    collection, op_type, op_class, calls, time_us,
    time_us / nullif(sum(time_us) OVER whole, 0) AS share,
    exact_us, lower_bound_us, assumed_us, unpriced_us,
    1 - unpriced_us / nullif(time_us, 0) AS priced_share,
    1 - sum(unpriced_us) OVER whole / nullif(sum(time_us) OVER whole, 0) AS collection_priced_share
FROM by_type
WINDOW whole AS (PARTITION BY collection)
ORDER BY collection, time_us DESC
