# What a stepping command does at each stop. Sees a thread only through ThreadView, and never a target.
lanedb_layer(plans lanedb_stack lanedb_arch)
