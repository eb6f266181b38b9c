-- The latest collection. One without a date is earlier than any that has one.
SELECT collection
FROM collections
ORDER BY date DESC NULLS LAST, natural_order(version) DESC NULLS LAST,
    natural_order(collection) DESC
LIMIT 1
