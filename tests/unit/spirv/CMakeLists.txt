lanedb_unit_tests(spirv lanedb_spirv)
