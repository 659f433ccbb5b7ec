lanedb_unit_tests(engine lanedb_engine)
add_test(NAME engine_without_avx2 COMMAND engine_test --gtest_brief=1)
set_tests_properties(engine_without_avx2 PROPERTIES ENVIRONMENT LANEDB_VGPU_PORTABLE=1 TIMEOUT 300)
