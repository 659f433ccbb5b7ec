# GDB's command line: the flags and the session's start and end. Front ends may include up to debugger.
lanedb_layer(cli lanedb_cli_check lanedb_cli_cuda lanedb_cli_flags lanedb_cli_inspect lanedb_cli_run)
set_source_files_properties(about.cpp PROPERTIES COMPILE_DEFINITIONS LANEDB_VERSION="${PROJECT_VERSION}")
get_property(has_nvidia GLOBAL PROPERTY LANEDB_HAS_NVIDIA SET)
set_property(SOURCE about.cpp APPEND PROPERTY COMPILE_DEFINITIONS LANEDB_HAS_NVIDIA=${has_nvidia})
