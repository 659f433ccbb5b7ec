#include "symbols/debug_info.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "symbols/names.h"

namespace lanedb {
namespace {

std::uint32_t hash_of(std::string_view identifier) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(identifier));
}

}  // namespace

std::string Unit::qualified_name(const NameEntry& entry) const {
  return qualify(entry.scope, entry.name);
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

const Type* DebugInfo::find_definition(std::string_view name) const {
  // Each unit has its own anonymous namespace.
  if (name.empty() || contains(name, kAnonymousNamespace)) return nullptr;
  const std::string_view identifier = identifier_of(last_component(name));
  const std::string wanted = canonical_name(name);
  for (const Unit* unit : units_naming(identifier)) {
    for (const NameEntry* entry : unit->find(identifier)) {
      if (entry->kind != NameKind::Type || canonical_name(unit->qualified_name(*entry)) != wanted) continue;
      const Type* type = unit->type(*entry);
      if (type && (type->is_record() || type->kind() == TypeKind::Enum) && !type->is_declaration())
        return type;
    }
  }
  return nullptr;
}

void keep_forever(std::shared_ptr<const void> reader) {
  static auto& kept = *new std::set<std::shared_ptr<const void>>;
  kept.insert(std::move(reader));
}

}  // namespace lanedb
