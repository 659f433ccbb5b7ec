# The program: wires the back ends and the runtimes into a debugger, and hands it to a front end.
add_executable(lanedb main.cpp before_session.cpp)
target_link_libraries(lanedb PRIVATE lanedb_cli lanedb_doctor lanedb_python lanedb_mi lanedb_dap lanedb_core lanedb_cuda lanedb_runtime_cuda lanedb_linux lanedb_runtime_numba lanedb_runtime_opencl lanedb_runtime_cxx lanedb_runtime_sycl lanedb_vgpu)
add_dependencies(lanedb lanedb-vgpu)
# Under a name with "gdb" in it, lanedb starts with GDB's defaults.
add_custom_command(TARGET lanedb POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink lanedb $<TARGET_FILE_DIR:lanedb>/lanedb-gdb)
