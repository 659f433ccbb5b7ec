#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lanedb {
class Target;
}

namespace lanedb::opencl {

// The runs of text in a process's heap that have `word` in them, each once. Gives nothing if the heap is too
// large to be searched whole, since a part of the answer could mislead.
std::vector<std::string> find_strings_with(Target& process, std::string_view word);

}  // namespace lanedb::opencl
