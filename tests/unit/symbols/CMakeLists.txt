lanedb_unit_tests(symbols lanedb_symbols)
# A real program to read, and to damage.
add_executable(symbols_sample ${PROJECT_SOURCE_DIR}/tests/programs/symbols/names.cpp)
target_compile_options(symbols_sample PRIVATE -g -O1 -ffunction-sections -w)
target_link_options(symbols_sample PRIVATE -Wl,--gc-sections)
set_target_properties(symbols_sample PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_definitions(symbols_test PRIVATE SAMPLE="$<TARGET_FILE:symbols_sample>")
add_dependencies(symbols_test symbols_sample)
