# Registers, calling conventions and instruction decoding. May include base and symbols.
find_package(Zydis REQUIRED)
lanedb_layer(arch lanedb_symbols Zydis::Zydis)
