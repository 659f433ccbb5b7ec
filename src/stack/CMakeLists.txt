# Frames, unwinding, and finding variables in them. Includes base, symbols, arch and target.
lanedb_layer(stack lanedb_symbols lanedb_arch lanedb_target)
