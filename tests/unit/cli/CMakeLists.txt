lanedb_unit_tests(cli lanedb_cli)
