-- An aggregate: the weakest of the bases in a group.
CREATE MACRO weakest_basis(basis) AS
    arg_max(basis, list_position(['exact', 'lower_bound', 'assumed', 'unknown'], basis))
