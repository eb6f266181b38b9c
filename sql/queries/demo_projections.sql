-- The devices on which the collection $name has the shortest roofline time.
SELECT target_device, roofline_us, printf('%.1fx', speedup) AS speedup
FROM projections
WHERE collection = $name
ORDER BY speedup DESC NULLS LAST, target_device
LIMIT 3
