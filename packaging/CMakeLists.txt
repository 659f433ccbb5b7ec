# The man page and the shells' completion: the templates here, filled in from the table of flags.
add_executable(lanedb-describe describe.cpp)
target_link_libraries(lanedb-describe PRIVATE lanedb_cli_flags)
target_compile_definitions(lanedb-describe PRIVATE LANEDB_VERSION="${PROJECT_VERSION}")
set_target_properties(lanedb-describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(names lanedb.1 lanedb.bash lanedb.zsh lanedb.fish)
foreach(name ${names})
  add_custom_command(OUTPUT ${name} DEPENDS lanedb-describe ${name}.in
    COMMAND lanedb-describe ${CMAKE_CURRENT_SOURCE_DIR}/${name}.in ${name} VERBATIM)
endforeach()
file(CONFIGURE OUTPUT lanedb-gdb.1 CONTENT ".so man1/lanedb.1\n")
add_custom_target(lanedb-descriptions DEPENDS ${names})
add_dependencies(lanedb lanedb-descriptions)
