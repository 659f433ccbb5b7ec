#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/dwarf/call_frames.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/module_image.h"

namespace lanedb {

// What a module's file says, in file addresses: an ELF image with its debug file, or a device's program.
class ObjectFile {
 public:
  // Never null. A file on disk is opened once for as long as it does not change.
  static std::shared_ptr<const ObjectFile> open(const ModuleImage& image);

  explicit ObjectFile(const ModuleImage& image);
  ObjectFile(const ObjectFile&) = delete;
  ObjectFile& operator=(const ObjectFile&) = delete;

  // Asks debuginfod for debug information that the file lacks, if the user has turned that on. What is read
  // from then on comes from latest().
  void download_debug_info(const ModuleImage& image) const;
  const ObjectFile& latest() const { return successor_ ? *successor_ : *this; }

  const std::string& problem() const { return problem_; }
  // Null for a device's program and for a file that cannot be read.
  const ElfFile* elf() const { return elf_.get(); }
  const DeviceProgram& device_program() const { return device_; }
  const DebugInfo* debug_info() const;
  // False once its file has been overwritten in place. It then has no symbols.
  bool is_intact() const;

  bool contains(FileAddress address) const;
  std::optional<FileSymbol> symbol_at(FileAddress address) const;
  std::optional<FileSymbol> find_symbol(std::string_view name) const;
  std::vector<FileSymbol> symbols_containing(std::string_view part) const;
  std::optional<UnwindRow> unwind_row(FileAddress address) const;

 private:
  void open_elf(const ModuleImage& image);
  std::shared_ptr<const DebugInfo> open_dwarf() const;
  std::vector<SymbolTable::Placed> sort_symbols() const;

  std::string problem_;
  std::shared_ptr<const ElfFile> elf_;
  mutable std::shared_ptr<const ElfFile> described_in_;  // the file of `debug_info_`, once that is open
  DeviceProgram device_;
  Lazy<std::shared_ptr<const ElfFile>> debug_file_;
  Lazy<std::unique_ptr<SymbolTable>> symbols_;
  Lazy<std::vector<SymbolTable::Placed>> by_address_;
  Lazy<std::shared_ptr<const DebugInfo>> debug_info_;
  Lazy<std::optional<dwarf::CallFrames>> eh_frame_;
  Lazy<std::optional<dwarf::CallFrames>> debug_frame_;
  mutable unsigned download_generation_ = 0;
  mutable std::unique_ptr<const ObjectFile> successor_;
};

}  // namespace lanedb
