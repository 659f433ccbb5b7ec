# libstdc++'s strings, containers and wrappers, and which code is the standard library's. May include up to runtimes.
lanedb_layer(runtime_cxx lanedb_runtimes)
