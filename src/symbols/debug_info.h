#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbols/scope.h"
#include "symbols/source.h"

// What a reader of debug information implements. All addresses are file addresses. Damaged input gives a
// partial answer. Others use Module, ModuleList and lookup.h, and only the descriptive part of Unit.
namespace lanedb {

enum class Language : std::uint8_t { Unknown, C, Cxx, OpenCl, Fortran, Rust, Assembly };

enum class NameKind : std::uint8_t {
  Function,     // with code
  InlinedCall,  // one for each place
  Variable,     // outside functions, and not a mere declaration
  Type,         // outside functions, and not a mere declaration
  Enumerator,   // its handle is that of its enum
  Namespace,
  ExternalVariable,  // declared here and defined elsewhere: variable() gives one with no location
};

// One entry of a unit's index. The strings belong to the reader.
struct NameEntry {
  std::string_view name;   // unqualified, with any template arguments
  std::string_view scope;  // "a::B<int>"; may be left empty for functions and inlined calls
  std::uint64_t handle = 0;
  NameKind kind = NameKind::Function;
};

struct UnitInfo {
  std::string name;       // its main source file
  std::string directory;  // where it was compiled
  std::string producer;
  Language language = Language::Unknown;
  std::string format;  // "DWARF 5"
};

// One compiled source file. A reader does the work of each method once, when first asked.
class Unit {
 public:
  virtual ~Unit() = default;

  virtual const UnitInfo& info() const = 0;
  virtual bool is_optimized() const = 0;
  // The main file first.
  virtual std::span<const SourceFile* const> files() const = 0;
  virtual const LineTable& lines() const = 0;
  // The function whose own code this is, not one that is inlined there.
  virtual const Function* function_at(FileAddress address) const = 0;

  virtual std::span<const NameEntry> names() const = 0;
  // Not for functions, which know their own. A reader that overrides this need not fill in `scope`.
  virtual std::string qualified_name(const NameEntry& entry) const;
  // What an entry of the matching kind stands for. Null if it turns out to be unusable.
  virtual const Function* function(const NameEntry& entry) const = 0;
  virtual const Scope* inlined_call(const NameEntry& entry) const = 0;
  virtual const Variable* variable(const NameEntry& entry) const = 0;
  virtual const Type* type(const NameEntry& entry) const = 0;
  virtual SourceLine declaration(const NameEntry& /*type*/) const { return {}; }
  // Those outside functions. An inline or anonymous namespace counts as imported into its parent.
  virtual std::span<const Import> imports() const { return {}; }

  // The entries of names() whose name, without template arguments, is `identifier`.
  std::vector<const NameEntry*> find(std::string_view identifier) const;

 private:
  mutable std::vector<std::pair<std::uint32_t, std::uint32_t>> by_hash_;
};

enum class SymbolKind : std::uint8_t {
  Function,
  IndirectFunction,  // a resolver, which returns the real function's address
  PltStub,           // named for the function that it leads to
  Object,
  ThreadLocal,  // its address is an offset in the module's thread-local block
};

// A name that the linker knows. The string belongs to the reader.
struct FileSymbol {
  std::string_view name;
  FileAddress address{};
  std::uint64_t size = 0;
  SymbolKind kind = SymbolKind::Function;
  bool is_global = false;
};

// The debug information of one module.
class DebugInfo {
 public:
  virtual ~DebugInfo() = default;

  virtual std::vector<const Unit*> units() const = 0;
  virtual const Unit* unit_at(FileAddress address) const = 0;
  // Cheap filters, which may also return units that turn out to have no such name or file.
  virtual std::vector<const Unit*> units_naming(std::string_view /*identifier*/) const { return units(); }
  virtual std::vector<const Unit*> units_using_file(std::string_view /*base_name*/) const { return units(); }

  // The record or enum with this qualified name, if some unit defines it.
  const Type* find_definition(std::string_view name) const;
};

// For a reader that has begun to hand out types and functions, which may be used until the debugger exits.
void keep_forever(std::shared_ptr<const void> reader);

// A module that is not ELF, as its reader gives it.
struct DeviceProgram {
  std::shared_ptr<const DebugInfo> debug_info;  // null if it has none
  std::vector<FileSymbol> symbols;              // every function, with its size
  FileRange code;
  std::shared_ptr<const void> storage;  // keeps the symbols' names alive
};

}  // namespace lanedb
