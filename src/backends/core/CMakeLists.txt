# A core file as a target. May include what backends/linux may, and that folder, whose knowledge of processes it shares.
lanedb_layer(core lanedb_linux lanedb_symbols)
