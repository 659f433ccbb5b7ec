#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/sources.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/inspect/symbol_text.h"
#include "frontends/cli/view/source_text.h"
#include "frontends/cli/view/view_state.h"
#include "stack/stack.h"
#include "symbols/names.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::cli {
namespace {

void describe_symbol_at(Session& session, std::string_view text) {
  if (text.empty()) throw Error(ErrorKind::Usage, "Argument required (address).");
  const std::uint64_t address = to_address(session.evaluate(text)).offset;
  const ModuleList& modules = session.inferior().modules();
  const std::optional<Symbol> symbol = modules.symbol_at(address);
  if (!symbol) return session.console.print("No symbol matches {}.\n", text);
  std::string line = symbol->name();
  if (address != symbol->address) line += fmt::format(" + {}", address - symbol->address);
  if (const std::optional<Section> section = symbol->module->section_at(address))
    line += fmt::format(" in section {}", section->name);
  if (modules.modules().size() > 1) line += " of " + symbol->module->path();
  session.console.print("{}\n", line);
}

bool is_member_of_this(const ModuleList& modules, const LookupContext& context, std::string_view name) {
  const std::optional<VariableRef> self =
      context.scope ? find_variable(modules, "this", context) : std::nullopt;
  return self && has_member(self->variable->type->resolved().target().resolved(), name);
}

std::string meaning_text(Session& session, std::string_view name) {
  const ModuleList& modules = session.inferior().modules();
  const Frame* frame = session.find_frame();
  const LookupContext context = frame != nullptr ? frame->context() : LookupContext{};
  NameMeaning meaning = find_local(name, context);
  if (meaning.empty() && is_member_of_this(modules, context, name))
    return fmt::format("\"{}\" is a field of the local class variable `this'", name);
  if (meaning.empty()) meaning = find_global(modules, name, context);
  if (meaning.variable)
    return fmt::format("\"{}\" is {}", meaning.variable->variable->qualified_name,
                       storage_text(session, *meaning.variable));
  if (!meaning.functions.empty()) {
    const FunctionRef& function = meaning.functions.front();
    return fmt::format("\"{}\" is a function at address {:#x}", function.function->signature(),
                       function.entry());
  }
  if (meaning.enumerator) return fmt::format("\"{}\" is constant", name);
  if (meaning.type != nullptr) return fmt::format("\"{}\" is a typedef", name);
  const std::vector<Symbol> symbols = find_symbols(modules, name);
  if (symbols.empty()) throw Error(ErrorKind::NotFound, "No symbol \"{}\" in current context.", name);
  return fmt::format("\"{}\" is at {:#x} in a file compiled without debugging", name,
                     symbols.front().address);
}

void describe_address_of(Session& session, std::string_view name) {
  if (name.empty()) throw Error(ErrorKind::Usage, "Argument required.");
  require_symbols(session);
  session.console.print("Symbol {}.\n", meaning_text(session, name));
}

void describe_scope(Session& session, std::string_view text) {
  if (text.empty())
    throw Error(ErrorKind::Usage, "requires an argument (function, line or *addr) to define a scope");
  const CodeLocation location = resolve_nearby(session, parse_whole_location(text)).front();
  std::string lines;
  const Scope* scope = location.module != nullptr ? location.module->describe(location.pc).scope : nullptr;
  for (; scope != nullptr; scope = scope->kind == ScopeKind::Block ? scope->parent : nullptr) {
    for (const Variable* variable : scope->variables()) {
      lines += fmt::format("Symbol {} is {}, length {}.\n", variable->name,
                           storage_text(session, {location.module, variable, scope}), variable->type->size());
    }
  }
  if (lines.empty()) return session.console.print("Symbol table for {} has no locals.\n", text);
  session.console.print("Scope for {}:\n{}", text, lines);
}

const Unit* unit_of(const Session& session, const SourceFile& file) {
  for (const Module* module : session.inferior().modules().modules()) {
    if (find_source_files(*module, file.path).empty()) continue;
    for (const Unit* unit : module->debug_info()->units_using_file(base_name(file.name))) {
      if (std::count(unit->files().begin(), unit->files().end(), &file) != 0) return unit;
    }
  }
  return nullptr;
}

void describe_source(Session& session) {
  Console& console = session.console;
  const SourceFile* file = session.view->source.current.file;
  if (file == nullptr) return console.write("No current source file.\n");
  const Unit* unit = unit_of(session, *file);
  console.print("Current source file is {}\n", file->name);
  if (unit != nullptr && !unit->info().directory.empty())
    console.print("Compilation directory is {}\n", unit->info().directory);
  try {
    const std::shared_ptr<const SourceText> source = session.debugger.sources().text(*file);
    if (!source->path.empty()) console.print("Located in {}\n", source->path);
    console.print("Contains {} line{}.\n", source->lines.size(), source->lines.size() == 1 ? "" : "s");
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
  }
  if (unit == nullptr) return;
  console.print("Source language is {}.\nProducer is {}.\nCompiled with {} debugging format.\n",
                language_name(unit->info().language), unit->info().producer, unit->info().format);
}

std::string_view current_language(Session& session) {
  const Frame* frame = session.find_frame();
  const SourceFile* file = current_source_line(session).file;
  const Unit* unit = frame != nullptr && frame->function() != nullptr ? frame->function()->unit : nullptr;
  if (unit == nullptr && file != nullptr) unit = unit_of(session, *file);
  return language_name(unit != nullptr ? unit->info().language : Language::C);
}

void add_language_setting(Session& session) {
  const std::vector<std::string> names{"auto", "c", "c++"};
  const auto chosen = std::make_shared<std::size_t>(0);
  session.commands.add_setting(
      {.name = "language",
       .help = "Changes nothing, and is here for GDB's scripts: C and C++ are understood in every frame.\n"
               "The frame's own language adds to them, and \"show language\" names it.",
       .value = bind_choice(
           names, [chosen] { return *chosen; }, [chosen](std::size_t index) { *chosen = index; }),
       .describe = [&session, names, chosen] {
         return fmt::format(
             "The current source language is \"{}\".",
             *chosen == 0 ? fmt::format("auto; currently {}", current_language(session)) : names[*chosen]);
       }});
}

void print_demangled(Session& session, std::string_view text) {
  if (text.empty()) throw Error(ErrorKind::Usage, "Usage: demangle NAME");
  const std::string name = demangle(text);
  if (name == text) throw Error(ErrorKind::Usage, "Can't demangle \"{}\"", text);
  session.console.print("{}\n", name);
}

}  // namespace

void add_symbol_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add({.name = "info symbol",
             .topic = Topic::Files,
             .usage = "ADDRESS",
             .help = "Name the symbol that an address lies in.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { describe_symbol_at(session, text); }});
  table.add({.name = "info address",
             .topic = Topic::Files,
             .usage = "NAME",
             .help = "Say where a variable or a function is stored.",
             .completes = Completes::Expression,
             .run = [&](std::string_view text) { describe_address_of(session, text); }});
  table.add({.name = "info scope",
             .topic = Topic::Files,
             .usage = "LOCATION",
             .help = "List the variables that are local at a location, and where each is stored.",
             .completes = Completes::Location,
             .run = [&](std::string_view text) { describe_scope(session, text); }});
  table.add({.name = "info source",
             .topic = Topic::Files,
             .help = "Describe the current source file, and how it was compiled.",
             .run = [&](std::string_view) { describe_source(session); }});
  add_language_setting(session);
  table.add({.name = "demangle",
             .topic = Topic::Files,
             .usage = "NAME",
             .help = "Show what a mangled C++ name stands for.",
             .run = [&](std::string_view text) { print_demangled(session, text); }});
}

}  // namespace lanedb::cli
