lanedb_unit_tests(plans lanedb_plans)
