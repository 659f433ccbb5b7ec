# The one API that every front end uses. May include up to control.
lanedb_layer(debugger lanedb_control)
