#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/source.h"
#include "symbols/spirv/record.h"

namespace lanedb::spirv {

// What one pass over a module's declarations finds: the links that its records give in one direction only,
// and its source files.
class Catalog {
 public:
  explicit Catalog(const Module& module);

  const Module& module() const { return module_; }
  const std::vector<Record>& units() const { return units_; }
  // Types, variables, functions, namespaces and imports, in the module's order.
  const std::vector<Record>& entities() const { return entities_; }
  std::span<const Record> children(const Record& scope) const;
  // The template that wraps a type or a function.
  Record template_of(const Record& target) const;
  // The description of an OpFunction.
  Record description_of(const Function& function) const;
  // Counts from 1; 0 for a variable that is not a parameter.
  std::uint64_t parameter_number(const Record& variable) const;
  std::string_view producer() const { return producer_; }
  bool is_from_numba() const { return producer_.find("Numba") != std::string_view::npos; }

  // "ns::Box<int>". As in GDB, what a function declares is not qualified by it.
  const std::string& qualified_name(const Record& entity) const { return qualified_name(entity, 0); }
  const std::string& scope_name(const Record& entity) const { return scope_name(entity, 0); }
  // The outermost scope around it, and the function that declares it, if any.
  Record unit_of(const Record& entity) const { return enclosing(entity, Tag::CompilationUnit); }
  Record function_of(const Record& entity) const { return enclosing(entity, Tag::Function); }

  // By the id of a DebugSource or of its OpString. Null if it has no name.
  const SourceFile* file(Id id) const;
  std::vector<const SourceFile*> files() const;
  SourceLine declaration(const Record& entity) const { return {file(entity.source().id()), entity.line()}; }

 private:
  void add(const Record& record);
  void add_source(const Record& source);
  void add_text(const Instruction& instruction);
  const std::string& qualified_name(const Record& entity, int depth) const;
  const std::string& scope_name(const Record& entity, int depth) const;
  static Record enclosing(const Record& entity, Tag tag);

  const Module& module_;
  std::vector<Record> units_;
  std::vector<Record> entities_;
  std::vector<Id> sources_;
  std::unordered_map<Id, std::vector<Record>> children_;
  std::unordered_map<Id, Record> templates_;
  std::unordered_map<Id, Record> descriptions_;
  bool numbers_parameters_by_id_ = true;
  std::string_view producer_;
  std::map<std::string_view, std::string> texts_;  // by file name
  std::string* last_text_ = nullptr;
  mutable std::unordered_map<Id, std::string> names_;
  mutable std::map<std::string_view, SourceFile> files_;
};

}  // namespace lanedb::spirv
