#pragma once

#include <string>
#include <string_view>

namespace lanedb::cli {

// Tools that start GDB look for its name, so the GDB preset says which version's commands it takes.
std::string version_text(bool imitates_gdb);
std::string configuration_text();
std::string_view usage_text();

}  // namespace lanedb::cli
