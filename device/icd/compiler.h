// OpenCL C to SPIR-V, through the programs clang-15 and llvm-spirv-15.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace lanedb::icd {

struct BuildOptions {
  std::vector<std::string> for_clang;
  std::string source_path;   // from -s
  std::string optimisation;  // empty unless asked for
  bool debug = false;
  bool create_library = false;
  bool uniform_groups = true;  // as before OpenCL C 2.0

  // Adds those in $LANEDB_VGPU_BUILD_OPTIONS. Throws Error(Usage) for an option that it does not know.
  static BuildOptions parse(std::string_view text);
};

struct SourceFile {
  std::string name;
  std::string text;
};

struct Compilation {
  std::optional<Bytes> image;
  std::string log;
};

// With -g the module carries the text of the source and of these headers, in OpSource instructions.
Compilation compile(const std::string& source, const std::vector<SourceFile>& headers,
                    const BuildOptions& options);

}  // namespace lanedb::icd
