-- Why modelled times of the collection $name are not exact; what affects the most comes first.
SELECT
    basis, basis_detail,
    list_sort(list(DISTINCT coalesce(op_type, op))) AS op_types,
    sum(if(kind = 'trace', time_us, rows)) AS weight
FROM internal.descriptions
WHERE collection = $name AND kind = $kind AND NOT over_budget AND basis <> 'exact'
GROUP BY basis, basis_detail
ORDER BY weight DESC NULLS LAST, basis_detail
LIMIT 8
