# What MI and DAP share: the connection to the editor, and a session that it drives. May include frontends/cli.
lanedb_layer(editor lanedb_cli_run Threads::Threads)
