# Processes on Linux, through ptrace. May include base, symbols, arch and target.
lanedb_layer(linux lanedb_target lanedb_arch)
