# What the virtual GPU and the debugger agree on: plain structs and constants. May include base and spirv.
lanedb_layer(abi lanedb_base)
