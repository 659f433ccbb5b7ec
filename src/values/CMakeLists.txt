# Typed values, their arithmetic and their text. May include base, symbols, arch, target and stack.
lanedb_layer(values lanedb_stack)
