add_executable(conformance_program program.c)
target_compile_options(conformance_program PRIVATE -O0)
target_link_libraries(conformance_program PRIVATE Threads::Threads)
set_target_properties(conformance_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

lanedb_unit_tests(conformance lanedb_linux)
add_dependencies(conformance_test conformance_program)
target_compile_definitions(conformance_test PRIVATE HOST_PROGRAM="$<TARGET_FILE:conformance_program>")

target_link_libraries(conformance_test PRIVATE lanedb_cuda)
target_compile_definitions(conformance_test PRIVATE CUDA_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/cuda_program.cu")

add_executable(conformance_device_program device_program.c)
target_link_libraries(conformance_device_program PRIVATE OpenCL)
set_target_properties(conformance_device_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(conformance_test PRIVATE lanedb_vgpu)
add_dependencies(conformance_test conformance_device_program lanedb-vgpu)
target_compile_definitions(conformance_test PRIVATE DEVICE_PROGRAM="$<TARGET_FILE:conformance_device_program>"
  DEVICE_DRIVER="$<TARGET_FILE:lanedb-vgpu>")
