# The OpenCL.std instruction set, as pure functions over lanes. Includes no other layer.
lanedb_layer(builtins)
