-- A sort key under which 0.9 comes before 0.18, and 1.0rc3 before 1.0.
CREATE MACRO natural_order(label) AS [
    CASE
        WHEN regexp_full_match(part, '\d+') THEN '3' || lpad(part, 20, '0')
        WHEN part IN ('a', 'b', 'alpha', 'beta', 'dev', 'pre', 'rc') THEN '0' || part
        WHEN part = '$' THEN '1'
        ELSE '2' || part
    END
    FOR part IN regexp_extract_all(lower(label) || '$', '\d+|[a-z]+|\$')
]
