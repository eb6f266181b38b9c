-- The number of collections in one history.
SELECT count(*) AS length
FROM collections
WHERE workload IS NOT DISTINCT FROM $workload AND device = $device AND kind = $kind
