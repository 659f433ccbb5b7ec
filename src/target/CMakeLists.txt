# The interface that every back end implements. May include base, symbols and arch.
lanedb_layer(target lanedb_base)
