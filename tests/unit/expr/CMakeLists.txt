lanedb_unit_tests(expr lanedb_expr)
