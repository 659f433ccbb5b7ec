// Reads a SPIR-V module's symbols and debug information: OpenCL.DebugInfo.100 and
// NonSemantic.Shader.DebugInfo.100/200.
#pragma once

#include "base/bytes.h"
#include "symbols/debug_info.h"

namespace lanedb {

// A file address is the byte offset of an instruction. Throws Error(BadInput) if the image is not SPIR-V.
DeviceProgram read_spirv_program(const Bytes& image);

}  // namespace lanedb
