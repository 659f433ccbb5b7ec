// `skip` and `info skip`.

#include <algorithm>

#include "base/error.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/run/run_commands.h"
#include "frontends/cli/view/thread_ids.h"

namespace lanedb::cli {
namespace {

Skips& skips_of(const Session& session) {
  return session.debugger.execution().control().skips;
}

void add_skip(Session& session, const Skip& skip) {
  skips_of(session).add(skip);
  const char* file_noun = skip.is_glob ? "File(s)" : "File";
  const char* function_noun = skip.is_regex ? "Function(s)" : "Function";
  std::string what = fmt::format("{} {}", function_noun, skip.function);
  if (skip.function.empty()) {
    what = fmt::format("{} {}", file_noun, skip.file);
  } else if (!skip.file.empty()) {
    what += fmt::format(" in {} {}", skip.is_glob ? "file(s)" : "file", skip.file);
  }
  session.console.print("{} will be skipped when stepping.\n", what);
}

void skip_function(Session& session, std::string_view name) {
  if (!name.empty()) return add_skip(session, {.function = std::string(name)});
  const Frame* frame = session.debugger.find_frame(session.debugger.focus());
  if (frame == nullptr || frame->name().empty()) throw Error(ErrorKind::Usage, "No default function now.");
  add_skip(session,
           {.function = frame->function() != nullptr ? frame->function()->signature() : frame->name()});
}

void skip_file(Session& session, std::string_view name) {
  if (!name.empty()) return add_skip(session, {.file = parse_path(name)});
  const Frame* frame = session.debugger.find_frame(session.debugger.focus());
  if (frame == nullptr || !frame->place().line) throw Error(ErrorKind::Usage, "No default file now.");
  add_skip(session, {.file = frame->place().line->file->path});
}

void skip_by_options(Session& session, std::string_view arguments) {
  if (!arguments.starts_with('-')) return skip_function(session, arguments);
  const std::vector<std::string> words = split_quoted(arguments);
  Skip skip;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const std::string& option = words[i];
    const auto is = [&](std::string_view name, std::size_t shortest) {
      return option.size() >= shortest && name.starts_with(option);
    };
    const bool is_file = is("-file", 3) || is("-gfile", 4);
    if (!is_file && !is("-function", 3) && !is("-rfunction", 4))
      throw Error(ErrorKind::Usage, "Invalid skip option: {}", option);
    if (i + 1 == words.size()) throw Error(ErrorKind::Usage, "Missing value for {} option.", option);
    (is_file ? skip.file : skip.function) = words[i + 1];
    skip.is_glob |= option[1] == 'g';
    skip.is_regex |= option[1] == 'r';
  }
  add_skip(session, skip);
}

// Those listed, or all if none is.
std::vector<int> chosen(const Session& session, std::string_view list) {
  const std::vector<NumberRange> ranges = take_number_list(list, variable_reader(session));
  if (!list.empty()) throw Error(ErrorKind::Usage, "Args must be numbers or '$' variables.");
  std::vector<int> numbers;
  for (const auto& entry : skips_of(session).by_number) {
    if (ranges.empty() || std::any_of(ranges.begin(), ranges.end(),
                                      [&](const NumberRange& range) { return range.contains(entry.first); }))
      numbers.push_back(entry.first);
  }
  return numbers;
}

// Absent `is_enabled` deletes them.
void edit(Session& session, std::string_view list, std::optional<bool> is_enabled) {
  const std::vector<int> numbers = chosen(session, list);
  if (numbers.empty() && !list.empty())
    throw Error(ErrorKind::Usage, "No skiplist entries found with number {}.", list);
  for (int number : numbers) {
    if (is_enabled) {
      skips_of(session).by_number.at(number).is_enabled = *is_enabled;
    } else {
      skips_of(session).by_number.erase(number);
    }
  }
}

void list_skips(Session& session, std::string_view list) {
  const std::vector<int> numbers = chosen(session, list);
  if (numbers.empty() && list.empty()) return session.console.write("Not skipping any files or functions.\n");
  if (numbers.empty()) return session.console.print("No skiplist entries found with number {}.\n", list);
  session.console.write("Num   Enb Glob File                 RE Function\n");
  for (int number : numbers) {
    const Skip& skip = skips_of(session).by_number.at(number);
    session.console.print("{:<5} {:<3} {:>4} {:<20} {:>2} {}\n", number, skip.is_enabled ? 'y' : 'n',
                          skip.is_glob ? 'y' : 'n', skip.file.empty() ? "<none>" : skip.file,
                          skip.is_regex ? 'y' : 'n', skip.function.empty() ? "<none>" : skip.function);
  }
}

}  // namespace

void add_skip_commands(Session& session) {
  const auto add = [&](Command command) {
    command.topic = Topic::Running;
    command.repeats = false;
    session.commands.add(std::move(command));
  };
  add({.name = "skip",
       .usage = "[FUNCTION | -file FILE | -gfile GLOB | -function NAME | -rfunction REGEX]...",
       .help = "Make `step` pass over a function or a file; by default the current function.",
       .completes = Completes::Location,
       .run = [&](std::string_view arguments) { skip_by_options(session, arguments); }});
  add({.name = "skip function",
       .usage = "[FUNCTION]",
       .help = "Make `step` pass over a function.",
       .completes = Completes::Location,
       .run = [&](std::string_view name) { skip_function(session, name); }});
  add({.name = "skip file",
       .usage = "[FILE]",
       .help = "Make `step` pass over the functions of a file.",
       .completes = Completes::File,
       .run = [&](std::string_view name) { skip_file(session, name); }});
  add({.name = "skip enable",
       .usage = "[NUMBER...]",
       .help = "Turn skips back on.",
       .run = [&](std::string_view list) { edit(session, list, true); }});
  add({.name = "skip disable",
       .usage = "[NUMBER...]",
       .help = "Turn skips off.",
       .run = [&](std::string_view list) { edit(session, list, false); }});
  add({.name = "skip delete",
       .usage = "[NUMBER...]",
       .help = "Delete skips.",
       .run = [&](std::string_view list) { edit(session, list, std::nullopt); }});
  add({.name = "info skip",
       .usage = "[NUMBER...]",
       .help = "List what `skip` has been given.",
       .run = [&](std::string_view list) { list_skips(session, list); }});
  session.commands.add_setting(
      {.name = "skip-libraries",
       .help = "Whether steps pass through SYCL and standard headers, system libraries and wrappers.",
       .shown = "Whether steps pass through library code is {}.",
       .value = bind_bool(skips_of(session).libraries),
       .gdb_preset = "off"});
}

}  // namespace lanedb::cli
