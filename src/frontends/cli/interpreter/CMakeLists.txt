# The command language: the command table, settings, scripts, line editing and the console. Includes only base.
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET GLOBAL libedit)
lanedb_layer(cli_interpreter lanedb_base PkgConfig::libedit)
