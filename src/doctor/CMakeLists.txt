# `lanedb --doctor`: what this machine has, found by trying it. May include the back ends.
lanedb_layer(doctor lanedb_cuda lanedb_vgpu ${CMAKE_DL_LIBS})
