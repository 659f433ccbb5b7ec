// The symbols by which the debugger finds the virtual GPU's state. Nothing loads this library.
#include "device/abi/findings.h"
#include "device/abi/launch_log.h"

extern "C" {
lanedb::abi::Arena lanedb_vgpu_arena;
lanedb::abi::FindingLog lanedb_vgpu_findings;
lanedb::abi::LaunchLog lanedb_vgpu_launches;
void lanedb_vgpu_hook() {}
}
