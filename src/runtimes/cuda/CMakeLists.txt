# CUDA's index variables, nvcc's host stubs, and why a kernel's breakpoint is not hit. May include up to runtimes.
lanedb_layer(runtime_cuda lanedb_runtimes)
