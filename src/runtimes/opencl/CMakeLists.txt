# OpenCL C, and kernels on Intel's CPU runtime and PoCL. May include up to expr.
lanedb_layer(runtime_opencl lanedb_runtimes)
