# The virtual GPU's engine: decodes SPIR-V and runs it in lockstep. May include base, spirv, abi and builtins.
lanedb_layer(engine lanedb_spirv lanedb_builtins Threads::Threads)
