lanedb_unit_tests(base lanedb_base)
