-- The approximate chance that Student's t with `df` degrees of freedom is above abs(t). DuckDB has
-- no distributions: this is Wallace's normal deviate in Borjesson and Sundberg's tail.
CREATE MACRO normal_tail(z) AS
    exp(-z * z / 2) / sqrt(2 * pi()) / (0.661 * z + 0.339 * sqrt(z * z + 5.51));

CREATE MACRO t_tail(t, df) AS
    normal_tail((8 * df + 1) / (8 * df + 3) * sqrt(df * ln(1 + t * t / df)))
