#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/lazy.h"
#include "symbols/location.h"
#include "symbols/source.h"
#include "symbols/type.h"

// Functions, their scopes and variables, in file addresses. Readers fill these in and own them. Like types,
// they are never destroyed once handed out. A Lazy field is read by calling it: `function.type()`.
namespace lanedb {

class Unit;
struct Function;

struct Variable {
  std::string name;
  std::string qualified_name;  // of a global; else the same as `name`
  std::string linkage_name;    // may be empty
  const Type* type = nullptr;  // never null
  const Unit* unit = nullptr;
  SourceLine declaration;
  bool is_parameter = false;
  bool is_artificial = false;
  bool is_external = false;
  Lazy<Location> location;
};

// `using namespace TARGET`, `using TARGET` or `namespace ALIAS = TARGET`.
struct Import {
  std::string into;    // the namespace that it stands in; empty at file level and inside a function
  std::string target;  // qualified
  std::string alias;   // the name that it brings in; empty for a whole namespace
};

enum class ScopeKind : std::uint8_t { Function, Block, InlinedCall };

struct Scope {
  ScopeKind kind = ScopeKind::Block;
  const Scope* parent = nullptr;       // null for ScopeKind::Function
  const Function* function = nullptr;  // whose source this is: within an inlined call, the callee
  std::vector<FileRange> ranges;
  FileAddress entry{};   // where a function or an inlined call begins
  SourceLine call_site;  // of an inlined call
  std::vector<const Scope*> children;
  Lazy<std::vector<const Variable*>> variables;  // parameters too, in the order of declaration
  Lazy<std::vector<const Type*>> types;          // declared here
  Lazy<std::vector<Import>> imports;

  bool contains(FileAddress address) const;
  // This scope or one below it.
  const Scope& innermost_at(FileAddress address) const;
  // This scope or the nearest above it that is not a block: the one with the parameters.
  const Scope& function_scope() const;
  // How many inlined calls this scope is or lies in.
  int inline_depth() const;
};

// A call that the compiler has described, so that entry values and tail calls can be recovered.
struct CallSite {
  struct Argument {
    std::optional<Register> in_register;
    std::uint64_t parameter_key = 0;  // see Op::Parameter
    LocationProgram value;            // run in the caller's frame, it leaves the argument on the stack
    LocationProgram pointee;          // the same for what the argument points to
  };

  FileAddress return_address{};
  bool is_tail_call = false;
  std::optional<FileAddress> callee;  // if it is known in this module,
  std::string callee_symbol;          // or else its linkage name,
  LocationProgram callee_address;     // or else how to compute it
  std::vector<Argument> arguments;
};

struct Function {
  std::string name;            // "push_back", "get<0>", "operator()"
  std::string qualified_name;  // as a frame shows it, without parameters: "ns::Box<int>::get"
  std::string linkage_name;    // may be empty
  const Unit* unit = nullptr;
  SourceLine declaration;
  bool is_external = false;
  bool is_artificial = false;
  bool is_callable = true;      // false if the compiler has changed its parameters or its result
  bool is_entry_point = false;  // a kernel, or a program's main function, where the compiler marks it
  Lazy<const Type*> type;       // a TypeKind::Function, never null
  Lazy<const Type*> owner;      // the class of a method, or null

  // The callee of an inlined call has none of the rest: it has no code of its own.
  std::vector<FileRange> ranges;
  FileAddress entry{};
  Lazy<const Scope*> scope;
  Lazy<Location> frame_base;  // not used on a device that keeps its own call stack
  Lazy<std::vector<CallSite>> call_sites;
  bool describes_all_tail_calls = false;

  bool contains(FileAddress address) const;
  // As breakpoints show it: "ns::Box<int>::get(int) const" in C++, and the plain name in C.
  std::string signature() const;
};

}  // namespace lanedb
