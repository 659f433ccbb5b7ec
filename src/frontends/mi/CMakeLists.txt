# GDB's machine interface, for --interpreter=mi. May include frontends/editor and frontends/cli.
lanedb_layer(mi lanedb_editor)
