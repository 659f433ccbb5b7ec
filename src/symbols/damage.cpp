#include "symbols/damage.h"

#include <set>
#include <utility>

namespace lanedb {
namespace {

std::function<void(const std::string&)>& current_listener() {
  static std::function<void(const std::string&)> listener;
  return listener;
}

}  // namespace

void report_damage(const std::string& message) {
  static std::set<std::string> reported;
  if (current_listener() && reported.insert(message).second) current_listener()(message);
}

void set_damage_listener(std::function<void(const std::string&)> listener) {
  current_listener() = std::move(listener);
}

}  // namespace lanedb
