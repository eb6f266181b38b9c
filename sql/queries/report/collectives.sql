-- The mean call of each collective signature of the collection $name. A trace's costliest come
-- first. In a table, `leads` marks the largest message of each collective and group size.
WITH sized AS (
    SELECT
        signature_id, coalesce(collective, min(op_name)) AS name, group_size, message_bytes,
        count(*) AS calls, sum(max_us) AS total_us, sum(wait_us) AS wait_total_us,
        avg(max_us) AS mean_us, avg(transfer_us) AS mean_transfer_us, avg(wait_us) AS mean_wait_us,
        avg(roofline_us) AS model_us, weakest_basis(basis) AS basis,
        mean_transfer_us / nullif(model_us, 0) AS ratio,
        weighted_avg(bus_bytes_per_s, transfer_us) AS bus_bytes_per_s
    FROM collectives
    WHERE collection = $name AND kind = $kind AND NOT over_budget AND max_us IS NOT NULL
    GROUP BY signature_id, collective, group_size, message_bytes
)

SELECT
    *,
    $kind = 'trace' OR 1 = row_number() OVER (
        PARTITION BY name, group_size ORDER BY message_bytes DESC, mean_us, signature_id
    ) AS leads,
    count(*) OVER () AS signatures,
    sum(wait_total_us) OVER () AS all_wait_us
FROM sized
ORDER BY leads DESC, if($kind = 'trace', total_us, 0) DESC,
    if(leads, name, signature_id), group_size
LIMIT 1000
