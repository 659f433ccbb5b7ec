#pragma once

#include <cstdint>
#include <string>

namespace lanedb {

class Module;

// Times are in nanoseconds since 1970. This one is 0 for a missing file.
std::int64_t modification_time(const std::string& path);
// The time that a module's file had when it was loaded. For code with no file, that of the loading itself.
std::int64_t build_time(const Module& module);
// Whether its path now leads to another version of the file.
bool has_been_rebuilt(const Module& module);

}  // namespace lanedb
