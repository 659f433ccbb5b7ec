# The interface behind which each subfolder keeps all that is special to one runtime. May include up to expr.
lanedb_layer(runtimes lanedb_expr)
