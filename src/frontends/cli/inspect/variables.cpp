#include "frontends/cli/inspect/variables.h"

#include <algorithm>

#include "base/error.h"
#include "debugger/debugger.h"
#include "debugger/doubts.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/inspect/flags.h"
#include "frontends/cli/view/value_text.h"
#include "stack/stack.h"

namespace lanedb::cli {
namespace {

// Where several locals share a name, says which is which: the first hides the others.
std::string shadow_note(const Frame& frame, const std::vector<NamedValue>& locals, std::size_t index) {
  const std::string& name = locals[index].name;
  const auto has_name = [&](const NamedValue& other) { return other.name == name; };
  if (std::count_if(locals.begin(), locals.end(), has_name) < 2) return "";
  const auto hiders =
      static_cast<std::size_t>(std::count_if(locals.begin(), locals.begin() + index, has_name));
  std::vector<SourceLine> declarations;
  for (const VariableRef& local : frame.locals()) {
    if (local.variable->name == name) declarations.push_back(local.variable->declaration);
  }
  std::string place;
  if (hiders < declarations.size() && declarations[hiders].file != nullptr)
    place = fmt::format("{}:{}", declarations[hiders].file->name, declarations[hiders].line);
  if (hiders > 0) place += place.empty() ? "shadowed" : ", shadowed";
  return place.empty() ? "" : fmt::format("\t<{}>", place);
}

void print_variables(Session& session, const Frame& frame, bool are_arguments, const NameQuery& query,
                     int indent) {
  Console& console = session.console;
  if (frame.function() == nullptr) {
    if (!query.is_quiet) console.write("No symbol table info available.\n");
    return;
  }
  const std::vector<NamedValue> variables =
      are_arguments ? session.debugger.arguments(frame) : session.debugger.locals(frame);
  PrintOptions options = print_options(session);
  options.indent = indent;
  const std::vector<std::string> unassigned =
      are_arguments ? std::vector<std::string>{} : unassigned_locals(session.debugger, frame);
  std::string text;
  for (std::size_t index = 0; index < variables.size(); ++index) {
    const auto& [name, value] = variables[index];
    if (!query.name.matches(name)) continue;
    if (!query.type_text.empty() && !query.type.matches(type_name(value.type()))) continue;
    const std::string note = are_arguments ? "" : shadow_note(frame, variables, index);
    if (!session.view->prints_shadowed && note.ends_with("shadowed>")) continue;
    std::string remarks = session.view->prints_shadowed ? note : "";
    if (!note.ends_with("shadowed>") && !value.is_wholly_absent() &&
        std::count(unassigned.begin(), unassigned.end(), name) != 0)
      remarks += "\t<not yet assigned>";
    text += fmt::format("{}{} = {}{}\n", std::string(2 * static_cast<std::size_t>(indent), ' '),
                        console.styled(Style::Variable, name), format_nested(value, options),
                        console.styled(Style::Metadata, remarks));
  }
  if (text.empty() && !query.is_quiet) {
    const bool is_filtered = !query.name_text.empty() || !query.type_text.empty();
    text = fmt::format("No {}{}.\n", is_filtered ? "matching " : "", are_arguments ? "arguments" : "locals");
  }
  console.write(text);
}

void show_convenience(Session& session) {
  const PrintOptions options = print_options(session);
  std::vector<std::string> names;
  for (const auto& [name, value] : session.debugger.store.variables()) names.push_back(name);
  for (const std::string_view name : Debugger::computed_variable_names()) names.emplace_back(name);
  for (const std::string& name : names) {
    std::string text;
    try {
      text = format_value(session.evaluate(fmt::format("${}", name)), options);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      text = fmt::format("<error: {}>", error.what());
    }
    session.console.print("${} = {}\n", name, text);
  }
}

void show_values(Session& session, std::string_view text, std::int64_t& next) {
  constexpr std::int64_t kShown = 10;
  const auto count = static_cast<std::int64_t>(session.debugger.store.history().size());
  if (text.empty()) {
    next = count - kShown + 1;
  } else if (text != "+") {
    next = std::clamp<std::int64_t>(session.evaluate_integer(text), 0, count + kShown) - kShown / 2;
  }
  next = std::max<std::int64_t>(next, 1);
  for (const std::int64_t end = std::min(next + kShown, count + 1); next < end; ++next) {
    const Value value = session.evaluate(fmt::format("${}", next));
    session.console.print("${} = {}\n", next, format_value(value, print_options(session)));
  }
  if (!text.empty()) session.interpreter.repeat_as("show values +");
}

}  // namespace

void print_indented_locals(Session& session, const Frame& frame) {
  print_variables(session, frame, false, NameQuery(""), 4);
}

void add_variable_commands(Session& session) {
  CommandTable& table = session.commands;
  for (const bool are_arguments : {false, true}) {
    table.add(
        {.name = are_arguments ? "info args" : "info locals",
         .topic = Topic::Stack,
         .usage = "[-q] [-t TYPE-REGEXP] [NAME-REGEXP]",
         .help = fmt::format("Show the {} of the selected frame.\n\"-q\" says nothing if there are none.",
                             are_arguments ? "arguments" : "local variables"),
         .run = [&session, are_arguments](std::string_view text) {
           const NameQuery query(text);
           print_variables(session, session.frame("No frame selected."), are_arguments, query, 0);
         }});
  }
  table.add_setting({.name = "print shadowed",
                     .help = "Whether \"info locals\" also lists variables that inner ones hide.\n"
                             "Variables that share a name are then marked with where each is declared.",
                     .shown = "Printing of shadowed variables is {}.",
                     .value = bind_bool(session.view->prints_shadowed)});
  table.add({.name = "show convenience",
             .aliases = {"show conv"},
             .topic = Topic::Data,
             .help = "Show the $variables: yours, and those that the debugger keeps.",
             .run = [&](std::string_view) { show_convenience(session); }});
  table.add({.name = "show values",
             .topic = Topic::Data,
             .usage = "[NUMBER | +]",
             .help = "Show ten values of the history: the last, those around NUMBER, or the next.",
             .run = [&session, next = std::make_shared<std::int64_t>(1)](std::string_view text) {
               show_values(session, text, *next);
             }});
}

}  // namespace lanedb::cli
