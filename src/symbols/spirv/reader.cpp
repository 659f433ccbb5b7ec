#include "symbols/spirv/reader.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "symbols/spirv/unit.h"

namespace lanedb {
namespace spirv {
namespace {

// A module's units, with what they share.
class Units {
 public:
  explicit Units(std::shared_ptr<const Module> module)
      : module_(std::move(module)), catalog_(*module_), types_(catalog_) {
    for (const Record& record : catalog_.units()) {
      CompiledUnit& unit = units_.emplace_back(catalog_, types_, record);
      by_id_[record.id()] = &unit;
      if (record.source()) by_id_[record.source().id()] = &unit;
    }
    if (units_.empty()) return;
    types_.set_c(units_.front().info().language == Language::OpenCl);
    for (const Record& entity : catalog_.entities()) owner(entity).add_entity(entity);
    for (const Function& code : module_->functions()) {
      const Record description = catalog_.description_of(code);
      if (!code.has_body || description.tag() != Tag::Function) continue;
      (by_id_[code.id] = &owner(description))->add_function(code, description);
    }
  }

  std::vector<const Unit*> all() const {
    std::vector<const Unit*> units;
    for (const CompiledUnit& unit : units_) units.push_back(&unit);
    return units;
  }

  const Unit* at(FileAddress address) const {
    const Function* code = raw(address) < module_->image().size()
                               ? module_->function_at(static_cast<Offset>(raw(address)))
                               : nullptr;
    const auto found = code ? by_id_.find(code->id) : by_id_.end();
    return found == by_id_.end() ? nullptr : found->second;
  }

 private:
  // In a linked module the translator makes one unit the parent of nearly everything, so the file decides
  // where it can.
  CompiledUnit& owner(const Record& entity) {
    auto found = by_id_.find(entity.source().id());
    if (found == by_id_.end()) found = by_id_.find(catalog_.unit_of(entity).id());
    return found == by_id_.end() ? units_.front() : *found->second;
  }

  std::shared_ptr<const Module> module_;
  Catalog catalog_;
  TypeReader types_;
  std::deque<CompiledUnit> units_;
  std::unordered_map<Id, CompiledUnit*> by_id_;  // of a unit's record, its main file or a function
};

class ModuleDebugInfo : public DebugInfo {
 public:
  explicit ModuleDebugInfo(std::shared_ptr<const Module> module) {
    units_.defer([module = std::move(module)] {
      // Types and functions are never destroyed, and they read the rest of themselves from here.
      static auto* const everlasting = new std::deque<Units>;
      return &everlasting->emplace_back(module);
    });
  }

  std::vector<const Unit*> units() const override { return units_()->all(); }
  const Unit* unit_at(FileAddress address) const override { return units_()->at(address); }

 private:
  Lazy<const Units*> units_;
};

// The translator gives each kernel a wrapper of the same name, in which no thread ever stands.
bool is_entry_wrapper(const Module& module, Id id) {
  const std::vector<EntryPoint>& entries = module.entry_points();
  const auto entry = std::find_if(entries.begin(), entries.end(),
                                  [&](const EntryPoint& each) { return each.function == id; });
  return entry != entries.end() &&
         std::any_of(module.functions().begin(), module.functions().end(), [&](const Function& other) {
           return other.id != id && symbol_name(module, other.id) == entry->name;
         });
}

bool has_debug_info(const Module& module) {
  for (const Instruction instruction : module.declarations())
    if (Record(module, instruction)) return true;
  return false;
}

}  // namespace
}  // namespace spirv

DeviceProgram read_spirv_program(const Bytes& image) {
  const auto module = std::make_shared<const spirv::Module>(image);
  DeviceProgram program{.code = {FileAddress{0}, FileAddress{image.size()}}, .storage = module};
  if (spirv::has_debug_info(*module)) program.debug_info = std::make_shared<spirv::ModuleDebugInfo>(module);
  for (const spirv::Function& function : module->functions()) {
    const std::string_view name = spirv::symbol_name(*module, function.id);
    if (!function.has_body || name.empty() || spirv::is_entry_wrapper(*module, function.id)) continue;
    const FileRange code = spirv::code_of(*module, function);
    program.symbols.push_back({name, code.begin, raw(code.end) - raw(code.begin), SymbolKind::Function,
                               module->linkage(function.id).has_value()});
  }
  return program;
}

}  // namespace lanedb
