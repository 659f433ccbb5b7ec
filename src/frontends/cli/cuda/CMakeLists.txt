# Selecting by block and thread, in cuda-gdb's words.
lanedb_layer(cli_cuda lanedb_cli_view)
