# `lanedb --doctor`: what this machine has, found by trying it. May include the back ends.
lanedb_layer(doctor lanedb_cuda lanedb_vgpu ${CMAKE_DL_LIBS})

add_executable(lanedb-list-devices list_devices.c)
target_link_libraries(lanedb-list-devices PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(lanedb-list-devices PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(lanedb_doctor lanedb-list-devices)
