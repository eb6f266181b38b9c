-- The trace $name on each device, ranked on the calls that can be modelled on every device.
SELECT
    target_device,
    max(common_roofline_us) FILTER (target_device = device) OVER ()
        / nullif(common_roofline_us, 0) AS common_speedup,
    common_share, speedup, priced_share, rows_not_fitting
FROM projections
WHERE collection = $name
QUALIFY speedup IS NOT NULL AND max(priced_share) OVER () > 0
ORDER BY common_speedup DESC NULLS LAST, speedup DESC, target_device
