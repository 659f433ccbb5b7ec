#pragma once

#include <memory>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/spirv/scope_reader.h"

namespace lanedb::spirv {

// One DebugCompilationUnit. A linked module has several, which share types and files.
class CompiledUnit : public Unit {
 public:
  CompiledUnit(const Catalog& catalog, TypeReader& types, const Record& record);

  // These come first, to share out the module.
  void add_function(const Function& code, const Record& description);
  void add_entity(const Record& entity) { entities_.push_back(entity); }

  const UnitInfo& info() const override { return info_; }
  bool is_optimized() const override { return is_optimized_; }
  std::span<const SourceFile* const> files() const override { return files_(); }
  const LineTable& lines() const override { return lines_(); }
  const lanedb::Function* function_at(FileAddress address) const override;
  std::span<const NameEntry> names() const override { return names_(); }
  const lanedb::Function* function(const NameEntry& entry) const override;
  const Scope* inlined_call(const NameEntry& entry) const override;
  const Variable* variable(const NameEntry& entry) const override;
  const lanedb::Type* type(const NameEntry& entry) const override;
  SourceLine declaration(const NameEntry& entry) const override;
  std::span<const Import> imports() const override { return imports_(); }

 private:
  Record record_of(const NameEntry& entry) const;
  std::vector<const SourceFile*> read_files(const Record& source) const;
  LineTable read_lines() const;
  std::vector<NameEntry> read_names() const;
  void add_names(const Record& entity, std::vector<NameEntry>& names) const;
  std::vector<Import> read_imports() const;

  const Catalog& catalog_;
  TypeReader& types_;
  UnitInfo info_;
  bool is_optimized_ = false;
  std::vector<Function> functions_;  // in the order of their offsets
  std::vector<Record> entities_;
  mutable ScopeReader scopes_;
  Lazy<std::vector<const SourceFile*>> files_;
  Lazy<LineTable> lines_;
  Lazy<std::vector<NameEntry>> names_;
  Lazy<std::vector<Import>> imports_;
};

}  // namespace lanedb::spirv
