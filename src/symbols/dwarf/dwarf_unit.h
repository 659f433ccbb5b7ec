#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/expression.h"
#include "symbols/dwarf/line_program.h"
#include "symbols/dwarf/unit_index.h"
#include "symbols/line_amendment.h"

namespace lanedb {
class MappedFile;
}

namespace lanedb::dwarf {

class DwarfInfo;

// A compile, partial or type unit. A skeleton and its split unit are one DwarfUnit.
class DwarfUnit final : public Unit, public ExpressionContext {
 public:
  DwarfUnit(const DwarfInfo& owner, Dwarf_CU* unit);

  const UnitInfo& info() const override { return info_(); }
  bool is_optimized() const override { return is_optimized_(); }
  std::span<const SourceFile* const> files() const override {
    return amended_files_.empty() ? files_().distinct : amended_files_;
  }
  const LineTable& lines() const override { return amended_lines_() ? *amended_lines_() : own_lines(); }
  const Function* function_at(FileAddress address) const override;
  std::span<const NameEntry> names() const override { return index().names; }
  std::string qualified_name(const NameEntry& entry) const override;
  const Function* function(const NameEntry& entry) const override;
  const Scope* inlined_call(const NameEntry& entry) const override;
  const Variable* variable(const NameEntry& entry) const override;
  const Type* type(const NameEntry& entry) const override;
  SourceLine declaration(const NameEntry& type) const override;
  std::span<const Import> imports() const override { return imports_(); }

  unsigned reference_size() const override { return version_ == 2 ? 8 : offset_size_; }
  std::uint64_t indexed_address(std::uint64_t index) const override;
  std::uint64_t thread_local_offset(std::uint64_t written) const override;
  const Type* base_type(std::uint64_t unit_offset) const override;
  std::uint64_t parameter_key(std::uint64_t unit_offset) const override;
  Lazy<const Variable*> variable(std::uint64_t section_offset) const override;

  unsigned version() const { return version_; }
  // The unit's entry in the module's own file, which has its ranges and line table.
  const Die& skeleton() const { return skeleton_; }
  // The entry whose children describe the program. Opens the .dwo file, if there is one.
  const Die& root() const;
  Die entry_at(std::uint64_t key) const { return {root().unit(), key}; }
  bool is_skeleton() const { return is_skeleton_; }
  bool is_c() const { return info().language == Language::C || info().language == Language::OpenCl; }
  // Warns the user, once.
  void report_damage() const;
  UnitBytes bytes() const;
  LineProgram line_program() const;
  void amend(LineAmendment amendment) const;
  const SourceFile* file(std::uint64_t number) const;

  // The namespace, record or function that one of this unit's entries stands in.
  Die parent_of(const Die& die) const;
  // That parent's qualified name. It is empty for a function, as in GDB.
  const std::string& scope_of(const Die& die) const;

  // Does for several units in parallel what each would do when asked for its names, or its lines.
  static void read_indexes(std::span<const DwarfUnit* const> units);
  static void read_lines(std::span<const DwarfUnit* const> units);

 private:
  struct Files {
    std::vector<const SourceFile*> by_number;
    std::vector<const SourceFile*> distinct;
  };

  const UnitIndex& index() const;
  const LineTable& own_lines() const;
  Die read_root() const;
  UnitInfo read_info() const;
  std::optional<std::uint64_t> address_base() const;
  Files read_files() const;
  bool detect_optimization() const;
  std::vector<Import> read_imports() const;

  const DwarfInfo& owner_;
  Die skeleton_;
  Dwarf_Half version_ = 0;
  std::uint8_t offset_size_ = 4;
  bool is_skeleton_ = false;
  Lazy<Die> root_;
  mutable std::shared_ptr<MappedFile> split_file_;
  Lazy<UnitInfo> info_;
  Lazy<bool> is_optimized_;
  Lazy<Files> files_;
  Lazy<std::vector<Import>> imports_;
  mutable Lazy<std::optional<LineTable>> amended_lines_;
  mutable std::vector<const SourceFile*> amended_files_;
  mutable std::deque<SourceFile> file_storage_;
  mutable std::optional<LineTable> lines_;
  mutable std::optional<UnitIndex> index_;
  mutable std::unordered_map<int, std::string> container_names_;
};

}  // namespace lanedb::dwarf
