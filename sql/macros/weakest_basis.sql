-- An aggregate: the least certain basis in a group. `rooflake.sql.BASES` is read from this list.
CREATE MACRO weakest_basis(basis) AS
    arg_max(basis, list_position(['exact', 'lower_bound', 'assumed', 'unknown'], basis))
