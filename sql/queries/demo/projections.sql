-- The devices on which the collection $name has the shortest roofline time.
SELECT target_device, roofline_us, printf('%.1fx', p.speedup) AS speedup
FROM projections AS p
WHERE collection = $name AND priced_share = 1
ORDER BY roofline_us, target_device
LIMIT 3
