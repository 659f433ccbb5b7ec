lanedb_unit_tests(stack lanedb_stack)
