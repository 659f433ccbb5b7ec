// Symbols are read when first needed, so damage is found in the middle of any command. The reader goes on
// with what is left, and says here what it has lost.
#pragma once

#include <functional>
#include <string>

namespace lanedb {

// Passes each distinct message on once. Only for the main thread.
void report_damage(const std::string& message);
// Empty for none. It must not throw.
void set_damage_listener(std::function<void(const std::string&)> listener);

}  // namespace lanedb
