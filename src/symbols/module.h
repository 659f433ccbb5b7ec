#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "symbols/debug_info.h"
#include "symbols/module_image.h"

namespace lanedb {

class Module;
class ObjectFile;
struct UnwindRow;

// An ELF symbol at its run-time address. Valid as long as its module.
struct Symbol {
  const Module* module = nullptr;
  std::string_view linkage_name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  SymbolKind kind = SymbolKind::Function;
  bool is_global = false;

  // Demangled, with parameters: "ns::f(int)", "puts@plt".
  std::string name() const;
  bool is_code() const { return kind != SymbolKind::Object && kind != SymbolKind::ThreadLocal; }
};

struct Section {
  std::string_view name;
  PcRange range;
  bool is_code = false;
  bool is_writable = false;
};

// A row of a line table, at its run-time addresses.
struct LineInfo {
  const SourceFile* file = nullptr;  // never null
  int line = 0;
  int column = 0;
  PcRange range;  // of this row alone: the next may have the same line
  bool is_statement = true;
  bool is_generated = false;  // the compiler gave the code no line; this is the one before it, as in GDB
};

// All that is known about an address in code.
struct CodePlace {
  Pc pc = 0;
  const Module* module = nullptr;
  std::optional<Symbol> symbol;
  const Function* function = nullptr;  // whose code this is; `scope->function` may be inlined in it
  const Scope* scope = nullptr;        // the innermost
  std::optional<LineInfo> line;

  // Of `function`, or else of `symbol`.
  std::optional<Pc> function_entry() const;
};

// One image as a target has loaded it. Nothing is read before it is asked for, and what has been read is
// shared with later runs. A file that cannot be read gives an empty module, and problem() says why.
class Module {
 public:
  explicit Module(ModuleImage image);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  ModuleId id() const { return image_.id; }
  ModuleKind kind() const { return image_.kind; }
  const std::string& path() const { return image_.path; }
  const ModuleImage& image() const { return image_; }
  std::string problem() const;

  Pc loaded_at(FileAddress address) const { return raw(address) + image_.bias; }
  PcRange loaded_at(FileRange range) const { return {loaded_at(range.begin), loaded_at(range.end)}; }
  FileAddress file_address(Pc pc) const { return FileAddress{pc - image_.bias}; }

  // Code or data.
  bool contains(std::uint64_t address) const;
  // Those that are loaded.
  std::vector<Section> sections() const;
  std::optional<Section> section_at(std::uint64_t address) const;
  // What `info sharedlibrary` shows: .text, or all of the code where that is empty.
  std::optional<PcRange> text() const;
  std::optional<Pc> entry_point() const;
  // What the file holds for that address, before any dynamic relocation. Returns how many bytes it has.
  std::size_t read(std::uint64_t address, MutableByteView bytes) const;

  std::optional<Symbol> symbol_at(std::uint64_t address) const;
  // By exact linkage name; local symbols count, a global one wins, and PLT stubs are left out. Cheap.
  std::optional<Symbol> find_symbol(std::string_view linkage_name) const;
  // Those whose linkage name contains `part`; all for "". PLT stubs too.
  std::vector<Symbol> symbols_containing(std::string_view part) const;

  // Its own, or a separate file's. Cheap: nothing is parsed.
  bool has_debug_info() const;
  // Null if it has none.
  const DebugInfo* debug_info() const;
  CodePlace describe(Pc pc) const;
  const Unit* unit_at(Pc pc) const;
  const Function* function_at(Pc pc) const;
  std::optional<LineInfo> line_at(Pc pc) const;
  // In order of address, with those of inlined calls, without those of line 0.
  std::vector<LineInfo> lines_of(const Function& function) const;
  // Where a breakpoint on the function goes, and where `step` into it ends.
  Pc after_prologue(const Function& function) const;
  // The same for the function that starts at `entry`, with or without debug information.
  Pc after_prologue(Pc entry) const;
  // The call-frame information for `pc`.
  std::optional<UnwindRow> unwind_row(Pc pc) const;

 private:
  const ObjectFile& file() const;
  Symbol loaded(const FileSymbol& symbol) const;

  ModuleImage image_;
  mutable std::shared_ptr<const ObjectFile> file_;
};

struct FunctionRef {
  const Module* module = nullptr;
  const Function* function = nullptr;

  Pc entry() const { return module->loaded_at(function->entry); }
};

struct VariableRef {
  const Module* module = nullptr;
  const Variable* variable = nullptr;
  const Scope* scope = nullptr;  // null for a global
};

// Where separate debug files are looked for; "/usr/lib/debug" at first. Affects files not yet opened.
void set_debug_file_directories(std::vector<std::string> directories);

}  // namespace lanedb
