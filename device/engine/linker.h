#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/address.h"
#include "device/abi/arena.h"
#include "device/engine/program.h"
#include "spirv/types.h"

namespace lanedb::engine {

// One module of a program.
struct Unit {
  explicit Unit(ByteView image);

  spirv::Module module;
  spirv::Types types;
  Pc base;
};

// A function or variable.
struct Symbol {
  Unit* unit;
  spirv::Id id;

  spirv::Instruction definition() const { return unit->module.definition(id); }
  Pc pc() const { return unit->base + definition().offset(); }
  std::string name() const;
};

// Joins modules by their linkage names, and holds their global and constant variables.
class Linker {
 public:
  explicit Linker(const std::vector<ModuleSource>& sources);
  Linker(const Linker&) = delete;

  std::deque<Unit>& units() { return units_; }
  // The definition of an import. Throws if there is none.
  Symbol resolve(Symbol symbol) const;
  std::optional<Symbol> find_export(std::string_view name) const;
  std::optional<Symbol> function_at(Pc pc);

  // Of a global or constant variable. Throws if it could not be laid out or initialised.
  std::uint64_t address_of(Symbol variable) const;
  std::optional<MutableByteView> variable(std::string_view name) const;
  std::vector<abi::VariableRecord> variable_records() const;
  std::uint64_t variables_size() const;

 private:
  struct Variable {
    Symbol symbol;
    std::shared_ptr<std::uint8_t> memory;
    std::uint64_t size = 0;
    std::string problem;
  };

  void allocate(Variable& variable);
  void initialise(Variable& variable);

  std::deque<Unit> units_;
  std::unordered_map<std::string_view, Symbol> exports_;
  std::map<Pc, Variable> variables_;
};

// The alignment that a variable of this type has been given.
std::uint64_t alignment_of(const spirv::Module& module, spirv::Id variable, const spirv::Type& type);

}  // namespace lanedb::engine
