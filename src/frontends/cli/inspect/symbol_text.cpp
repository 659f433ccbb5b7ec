#include "frontends/cli/inspect/symbol_text.h"

#include <algorithm>

#include "arch/architecture.h"
#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/view/source_text.h"
#include "stack/stack.h"

namespace lanedb::cli {
namespace {

std::string register_name(const Session& session, std::uint64_t number) {
  const RegisterInfo* info = session.inferior().architecture().find_register(static_cast<Register>(number));
  return info != nullptr ? "$" + info->name : fmt::format("#{}", number);
}

std::string program_text(const Session& session, const Module& module, const LocationProgram& program) {
  if (program.empty()) return "optimized out";
  const Operation& first = program.front();
  if (program.size() == 2 && program.back().op == Op::ThreadLocal) {
    return fmt::format("a thread-local variable at offset {:#x} in the thread-local storage for `{}'",
                       first.a, module.path());
  }
  if (program.size() == 2 && first.op == Op::Constant && program.back().op == Op::StackValue)
    return "a constant";
  if (program.size() > 1) return "a variable with a computed location";
  switch (first.op) {
    case Op::ModuleAddress:
      return fmt::format("static storage at address {:#x}", module.loaded_at(FileAddress{first.a}));
    case Op::FrameBase:
      return fmt::format("a variable at frame base offset {}", static_cast<std::int64_t>(first.a));
    case Op::InRegister:
      return "a variable in " + register_name(session, first.a);
    case Op::RegisterValue:
      return fmt::format("a variable at offset {} from base reg {}", static_cast<std::int64_t>(first.b),
                         register_name(session, first.a));
    case Op::Literal:
      return "a constant";
    default:
      return "a variable with a computed location";
  }
}

}  // namespace

std::string_view language_name(Language language) {
  switch (language) {
    case Language::C:
      return "c";
    case Language::Cxx:
      return "c++";
    case Language::OpenCl:
      return "opencl";
    case Language::Fortran:
      return "fortran";
    case Language::Rust:
      return "rust";
    case Language::Assembly:
      return "asm";
    case Language::Unknown:
      break;
  }
  return "unknown";
}

std::string storage_text(const Session& session, const VariableRef& variable) {
  const Module& module = *variable.module;
  const Location& location = variable.variable->location();
  if (location.entries.empty()) return program_text(session, module, location.otherwise);
  std::string text = "multi-location:\n";
  for (const Location::Entry& entry : location.entries) {
    const PcRange range = module.loaded_at(entry.range);
    text += fmt::format("  Range {:#x}-{:#x}: {}\n", range.begin, range.end,
                        program_text(session, module, entry.program));
  }
  return text;
}

LocationSpec parse_whole_location(std::string_view text) {
  LocationSpec spec = parse_location_spec(text);
  if (!trim(text).empty()) throw Error(ErrorKind::Usage, "Junk at end of line specification: {}", trim(text));
  return spec;
}

std::vector<CodeLocation> resolve_nearby(Session& session, const LocationSpec& spec) {
  std::vector<CodeLocation> locations =
      session.debugger.resolve(spec, current_source_line(session), session.debugger.focus());
  const Frame* frame = session.find_frame();
  const Module* own = frame != nullptr ? frame->place().module : nullptr;
  const auto drop_unless_all = [&](const auto& is_unwanted) {
    if (!std::all_of(locations.begin(), locations.end(), is_unwanted)) std::erase_if(locations, is_unwanted);
  };
  drop_unless_all([&](const CodeLocation& location) {
    const CodePlace place{
        .pc = location.pc, .module = location.module, .function = location.function, .scope = location.scope};
    return location.module == nullptr || session.debugger.runtimes.role(place) != CodeRole::User;
  });
  drop_unless_all([&](const CodeLocation& location) { return location.module != own; });
  return locations;
}

void require_symbols(const Session& session) {
  if (session.inferior().modules().modules().empty())
    throw Error(ErrorKind::NotFound, "No symbol table is loaded.  Use the \"file\" command.");
}

}  // namespace lanedb::cli
