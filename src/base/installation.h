#pragma once

#include <string>
#include <string_view>

namespace lanedb {

// The folder with `library`, one of those that were built or installed with this program. It is found from
// where the program is now, so a tree can be moved. If there is none, the folder where it should be.
std::string folder_of_own_library(std::string_view library);

}  // namespace lanedb
