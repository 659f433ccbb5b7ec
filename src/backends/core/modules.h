#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/core/memory.h"
#include "backends/linux/thread_storage.h"
#include "symbols/module_image.h"

namespace lanedb::core {

struct Modules {
  // One whose file is missing or is another build has a path that cannot be opened.
  std::vector<ModuleImage> images;
  std::string executable;
  std::map<ModuleId, std::uint64_t> link_maps;
  native::ThreadStorage storage;
};

// Finds the files of the program and its libraries on this machine, and the JIT's objects. It tells `memory`
// of the files, and `process` of what is amiss. `program` may be empty.
Modules find_modules(const Contents& contents, StoredProcess& process, Memory& memory,
                     const std::string& program);

}  // namespace lanedb::core
