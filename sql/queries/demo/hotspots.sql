-- The op types of the collection $name that are furthest from the roofline.
SELECT op_type, calls, time_us, headroom_us, bound
FROM hotspots_by_type
WHERE collection = $name
ORDER BY headroom_us DESC NULLS LAST
LIMIT 3
