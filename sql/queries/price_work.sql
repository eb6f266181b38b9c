SELECT
    position,
    left(md5(signature), 16) AS signature_id,
    compute_us, memory_us, collective_us, roofline_us, sol_us, bound, basis, basis_detail
FROM price('work', 'devices', 'peaks', 'collective_costs')
