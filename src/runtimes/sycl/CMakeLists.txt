# SYCL as DPC++ compiles it: its types, its frames and why a kernel's breakpoint is not hit. May include up to runtimes.
lanedb_layer(runtime_sycl lanedb_runtimes)
