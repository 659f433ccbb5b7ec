# Breakpoints and all-stop run control over several targets. May include up to runtimes.
lanedb_layer(control lanedb_plans lanedb_runtimes)
