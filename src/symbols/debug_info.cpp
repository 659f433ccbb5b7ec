#include "symbols/debug_info.h"

#include <algorithm>

#include "symbols/names.h"

namespace lanedb {
namespace {

std::uint32_t hash_of(std::string_view identifier) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(identifier));
}

}  // namespace

std::string NameEntry::qualified_name() const {
  return qualify(scope, name);
}

std::vector<const NameEntry*> Unit::find(std::string_view identifier) const {
  const std::span<const NameEntry> all = names();
  if (by_hash_.size() != all.size()) {
    by_hash_.clear();
    for (std::uint32_t i = 0; i < all.size(); ++i)
      by_hash_.emplace_back(hash_of(identifier_of(all[i].name)), i);
    std::sort(by_hash_.begin(), by_hash_.end());
  }
  std::vector<const NameEntry*> found;
  const std::uint32_t hash = hash_of(identifier);
  for (auto next = std::lower_bound(by_hash_.begin(), by_hash_.end(), std::pair(hash, 0U));
       next != by_hash_.end() && next->first == hash; ++next)
    if (identifier_of(all[next->second].name) == identifier) found.push_back(&all[next->second]);
  return found;
}

}  // namespace lanedb
