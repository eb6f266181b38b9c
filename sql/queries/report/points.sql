-- The measured, modelled signatures of the collection $name, to plot. If there are too many, each
-- small cell of the plot gives up its costliest one before any cell gives a second.
WITH
points AS (
    SELECT
        signature_id, min(coalesce(op_type, op)) AS op_type, min(op_class) AS op_class,
        min(input_shapes) AS input_shapes, weakest_basis(basis) AS basis,
        min(if(matrix_flops > 0, 'matrix', 'vector')) AS unit,
        min(if(matrix_flops > 0, compute_dtype, vector_dtype)) AS dtype,
        min(math_fidelity) AS math_fidelity, arg_max(bound, time_us) AS bound,
        sum(measured_calls)::BIGINT AS calls,
        sum(time_us) AS total_us,
        total_us / sum(measured_calls) AS mean_us,
        sum(sol_us * measured_calls) / total_us AS efficiency,
        sum((matrix_flops + vector_flops) * measured_calls) AS flops,
        1e6 * flops / total_us AS flops_per_s,
        flops / nullif(sum(traffic_bytes::DOUBLE * measured_calls), 0) AS flops_per_byte
    FROM internal.descriptions
    WHERE collection = $name AND kind = $kind AND priced AND NOT over_budget AND time_us > 0
        AND matrix_flops + vector_flops > 0 AND op_class <> 'collective'
    GROUP BY signature_id
)

SELECT *, count(*) OVER () AS plottable
FROM points
-- The last 0.5% of a long trace's time is tiny ops, which would stretch the axes by decades.
QUALIFY $kind = 'table' OR plottable <= 50
    OR sum(total_us) OVER (ORDER BY total_us, signature_id) > 0.005 * sum(total_us) OVER ()
ORDER BY
    row_number() OVER (
        PARTITION BY op_class, round(16 * log10(flops_per_byte)), round(16 * log10(flops_per_s))
        ORDER BY total_us DESC, signature_id
    ),
    if($kind = 'trace', total_us, 0) DESC, signature_id
LIMIT 1200
