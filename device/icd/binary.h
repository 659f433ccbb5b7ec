#pragma once

#include <vector>

#include "device/engine/program.h"
#include "device/icd/api.h"

namespace lanedb::icd {

// A program's code at any stage: SPIR-V modules, which only the engine links.
struct Binary {
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  std::vector<engine::ModuleSource> modules;

  // What CL_PROGRAM_BINARIES gives: empty before a build.
  Bytes save() const;
  // Takes a saved binary or one bare SPIR-V module. Fails with CL_INVALID_BINARY.
  static Binary restore(ByteView bytes);
};

}  // namespace lanedb::icd
