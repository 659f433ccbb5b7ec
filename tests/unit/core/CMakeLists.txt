# What core files depend on.
lanedb_unit_tests(core lanedb_core lanedb_abi)
