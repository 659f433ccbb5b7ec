// The probes, by the part of the report that they fill.
#pragma once

#include "doctor/probe.h"

namespace lanedb::doctor {

// The first is the one that decides whether anything can be debugged.
std::vector<Probe> permission_probes();
std::vector<Probe> device_probes();
// The loaders, and a probe for each driver that they list. It runs probes of its own to find the loaders.
std::vector<Probe> opencl_probes();
Probe virtual_gpu_probe();
std::vector<Probe> toolchain_probes();
std::vector<Probe> helper_probes();

}  // namespace lanedb::doctor
