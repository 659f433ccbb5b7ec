#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/module.h"

namespace lanedb {

// The modules of one target, at their run-time addresses. A `const Module*` stays valid as long as the list,
// even once it is removed. Declaration-only types are completed from every list that exists.
class ModuleList {
 public:
  ModuleList();
  ModuleList(const ModuleList&) = delete;
  ModuleList& operator=(const ModuleList&) = delete;
  ~ModuleList();

  // Reads nothing.
  const Module& add(ModuleImage image);
  // For a program that is not running: it gets bias 0 and ModuleId{0}, and replaces all modules. Throws if
  // the file is missing or is no ELF executable.
  const Module& load_executable(const std::string& path);
  void remove(ModuleId id);
  void clear();

  // In the order of loading.
  std::span<const Module* const> modules() const { return loaded_; }
  const Module* find(ModuleId id) const;
  const Module* executable() const;
  const Module* module_at(std::uint64_t address) const;
  // Changes whenever a module comes or goes.
  std::uint64_t generation() const { return generation_; }

  CodePlace describe(Pc pc) const;
  std::optional<Symbol> symbol_at(std::uint64_t address) const;
  // "main+4", "ns::f(int)", "counter", or "" if the address has no name.
  std::string name_of(std::uint64_t address) const;
  // By exact linkage name, in the dynamic linker's order: the first global one, or else the first local one.
  std::optional<Symbol> find_symbol(std::string_view linkage_name) const;
  // The entry of the executable's `main`.
  std::optional<Pc> main_entry() const;
  // Memory as the files have it, for when there is no process. Returns how many bytes there were.
  std::size_t read(std::uint64_t address, MutableByteView bytes) const;

  // Changes whenever any list does.
  static std::uint64_t global_generation();

 private:
  void changed();

  std::vector<std::unique_ptr<Module>> owned_;
  std::vector<const Module*> loaded_;
  std::uint64_t generation_ = 0;
  mutable const Module* last_found_ = nullptr;
};

}  // namespace lanedb
