#include "target/environment.h"

#include <unistd.h>

#include <string_view>

namespace lanedb {

Environment own_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; entry++) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

}  // namespace lanedb
