#include "base/lanes.h"

#include <fmt/core.h>

namespace lanedb {

std::string format_lanes(LaneMask lanes, int starred) {
  if (lanes.count() == 1) return std::to_string(lanes.lowest());
  std::string text;
  while (!lanes.empty()) {
    const int first = lanes.lowest();
    int last = first;
    while (first != starred && lanes.contains(last + 1) && last + 1 != starred) last++;
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", first == starred ? "*" : "", first);
    if (last != first) text += fmt::format("-{}", last);
    lanes = LaneMask(lanes.bits() & ~LaneMask::first(last + 1).bits());
  }
  return "[" + text + "]";
}

}  // namespace lanedb
