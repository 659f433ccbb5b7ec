# The session, and the text that several commands share: frames, source lines, values and thread ids.
lanedb_layer(cli_view lanedb_cli_interpreter lanedb_debugger)
