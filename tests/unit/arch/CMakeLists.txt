lanedb_unit_tests(arch lanedb_arch)
