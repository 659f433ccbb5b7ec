# Numba and numba-dpex: Python's view of values, variables and lines. May include up to expr.
lanedb_layer(runtime_numba lanedb_runtimes)
