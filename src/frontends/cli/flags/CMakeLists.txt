# The table of command line flags, from which the parser, --help, the man page and completion are all made.
lanedb_layer(cli_flags lanedb_base)
