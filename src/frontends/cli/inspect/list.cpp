#include <algorithm>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/sources.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/inspect/symbol_text.h"
#include "frontends/cli/view/source_text.h"
#include "frontends/cli/view/value_text.h"
#include "stack/stack.h"
#include "symbols/lookup.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

constexpr int kLastLine = std::numeric_limits<int>::max();

// A line that the user named, which need not have code.
struct NamedLine {
  SourceLine line;
  std::string symbol;
  const Module* module = nullptr;
  std::optional<Pc> pc;  // of a function's entry, or the address that was given
};

int clamp_line(std::int64_t line) {
  return static_cast<int>(std::clamp<std::int64_t>(line, 1, kLastLine));
}

SourceLine require_current(const Session& session) {
  const SourceLine current = current_source_line(session);
  if (current.file == nullptr)
    throw Error(ErrorKind::NotFound, "No symbol table is loaded.  Use the \"file\" command.");
  return current;
}

std::vector<NamedLine> lines_in_files(Session& session, const LocationSpec& spec) {
  std::vector<NamedLine> lines;
  for (const Inferior* inferior : session.debugger.inferiors()) {
    for (const Module* module : inferior->modules().modules()) {
      for (const SourceFile* file : find_source_files(*module, spec.file))
        lines.push_back({{file, std::max(spec.line, 1)}, "", module});
    }
  }
  if (lines.empty()) throw Error(ErrorKind::NotFound, "No source file named {}.", spec.file);
  return lines;
}

NamedLine line_of_entry(const CodeLocation& location) {
  NamedLine named{location.line, location.symbol, location.module, location.pc};
  if (location.function == nullptr) return named;
  if (location.scope != nullptr && location.scope->function != location.function) {
    const Function& inlined = *location.scope->function;
    named.symbol = inlined.signature();
    if (inlined.declaration.file != nullptr) named.line = inlined.declaration;
    return named;
  }
  named.symbol = location.function->signature();
  named.pc = location.module->loaded_at(location.function->entry);
  if (const std::optional<LineInfo> line = location.module->line_at(*named.pc))
    named.line = {line->file, line->line};
  return named;
}

std::vector<NamedLine> lines_of_name(Session& session, const LocationSpec& spec) {
  std::vector<NamedLine> lines;
  try {
    for (const CodeLocation& location : resolve_nearby(session, spec))
      lines.push_back(line_of_entry(location));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::NotFound) throw;
    const Frame* frame = session.find_frame();
    const std::optional<VariableRef> variable = find_variable(session.inferior().modules(), spec.function,
                                                              frame ? frame->context() : LookupContext{});
    if (!variable || variable->variable->declaration.file == nullptr) throw;
    lines.push_back({variable->variable->declaration, spec.function, variable->module});
  }
  return lines;
}

// Each line once. Its file is null for code that has no debug information.
std::vector<NamedLine> named_lines(Session& session, const LocationSpec& spec,
                                   std::optional<SourceLine> base = {}) {
  require_symbols(session);
  std::vector<NamedLine> lines;
  if (spec.kind == LocationSpec::Kind::Address) {
    const CodePlace place =
        session.inferior().modules().describe(to_address(session.evaluate(spec.expression)).offset);
    return {{place.line ? SourceLine{place.line->file, place.line->line} : SourceLine{},
             place.function != nullptr ? place.function->signature() : "", place.module, place.pc}};
  }
  if (spec.kind == LocationSpec::Kind::Function) {
    lines = lines_of_name(session, spec);
  } else if (!spec.file.empty()) {
    lines = lines_in_files(session, spec);
  } else {
    const SourceLine from = base ? *base : require_current(session);
    // After a listing, an offset counts from the line that would come next.
    const bool follows_listing = !base && session.view->source.first_listed != 0;
    const std::int64_t start =
        spec.kind == LocationSpec::Kind::Line ? 0 : std::int64_t{from.line} + (follows_listing ? 1 : 0);
    return {{{from.file, clamp_line(start + spec.line)}}};
  }
  const auto lacks_source = [](const NamedLine& named) { return named.line.file == nullptr; };
  if (!std::all_of(lines.begin(), lines.end(), lacks_source)) std::erase_if(lines, lacks_source);
  std::set<std::pair<std::string, int>> seen;
  std::erase_if(lines, [&](const NamedLine& named) {
    return named.line.file != nullptr && !seen.emplace(named.line.file->path, named.line.line).second;
  });
  return lines;
}

void list_range(Session& session, const SourceFile& file, int first, int last) {
  std::string text;
  try {
    text = source_lines_text(session, file, first, last);
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with("Line number ")) throw;
    text = source_line_text(session, {&file, first});
  }
  const auto count = static_cast<int>(std::count(text.begin(), text.end(), '\n'));
  session.view->source = {{&file, std::max(first + count - 1, 1)}, first};
  session.console.write(text);
}

void list_from(Session& session, const SourceFile& file, int first) {
  list_range(session, file, first, clamp_line(std::int64_t{first} + session.view->list_size - 1));
}

void list_up_to(Session& session, const SourceFile& file, int last) {
  list_range(session, file, clamp_line(std::int64_t{last} - session.view->list_size + 1), last);
}

void list_around(Session& session, SourceLine line) {
  list_from(session, *line.file, clamp_line(line.line - session.view->list_size / 2));
}

void list_onward(Session& session, bool is_backward) {
  const SourceLine current = require_current(session);
  const int first_listed = session.view->source.first_listed;
  if (first_listed == 0 && !is_backward) return list_around(session, current);
  if (!is_backward) return list_from(session, *current.file, clamp_line(std::int64_t{current.line} + 1));
  const int first = first_listed != 0 ? first_listed : clamp_line(current.line - session.view->list_size / 2);
  if (first_listed == 1) throw Error(ErrorKind::Usage, "Already at the start of {}.", current.file->name);
  first == 1 ? list_around(session, current) : list_up_to(session, *current.file, first - 1);
}

void print_choice(Session& session, const NamedLine& named) {
  session.console.print("file: \"{}\", line number: {}, symbol: \"{}\"\n", named.line.file->name,
                        named.line.line, named.symbol.empty() ? "???" : named.symbol);
}

std::vector<NamedLine> listable_lines(Session& session, const LocationSpec& spec,
                                      std::optional<SourceLine> base = {}) {
  std::vector<NamedLine> lines = named_lines(session, spec, base);
  const NamedLine& named = lines.front();
  if (named.line.file == nullptr && spec.kind == LocationSpec::Kind::Address)
    throw Error(ErrorKind::NotFound, "No source file for address {:#x}.", *named.pc);
  if (named.line.file == nullptr)
    throw Error(ErrorKind::NotFound, "No line number known for {}.", spec.to_string());
  warn_if_source_is_newer(session, *named.line.file, named.module);
  return lines;
}

void list_at(Session& session, const LocationSpec& spec) {
  const std::vector<NamedLine> lines = listable_lines(session, spec);
  for (const NamedLine& named : lines) {
    if (lines.size() > 1) print_choice(session, named);
    if (spec.kind == LocationSpec::Kind::Address) {
      session.console.print("{:#x} is {} ({}:{}).\n", *named.pc,
                            named.symbol.empty() ? "at" : "in " + named.symbol,
                            file_name_text(session, *named.line.file), named.line.line);
    }
    list_around(session, named.line);
  }
}

// One end of a range. Absent, after saying so, if it is ambiguous.
std::optional<SourceLine> range_end(Session& session, const LocationSpec& spec, std::string_view which,
                                    std::optional<SourceLine> base = {}) {
  const std::vector<NamedLine> lines = listable_lines(session, spec, base);
  if (lines.size() == 1) return lines.front().line;
  session.console.print("Specified {} line '{}' is ambiguous:\n", which, spec.to_string());
  for (const NamedLine& named : lines) print_choice(session, named);
  return std::nullopt;
}

void list_between(Session& session, const std::optional<LocationSpec>& start, std::string_view end_text) {
  if (!start && end_text.empty())
    throw Error(ErrorKind::Usage, "Two empty args do not say what lines to list.");
  std::optional<SourceLine> first;
  if (start && !(first = range_end(session, *start, "first"))) return;
  if (end_text.empty()) return list_from(session, *first->file, first->line);
  const std::optional<SourceLine> last = range_end(session, parse_whole_location(end_text), "last", first);
  if (!last) return;
  if (!first) return list_up_to(session, *last->file, last->line);
  if (first->file->path != last->file->path)
    throw Error(ErrorKind::Usage, "Specified first and last lines are in different files.");
  list_range(session, *first->file, first->line, last->line);
}

void list(Session& session, std::string_view text) {
  if (text.empty() || text == "+" || text == "-") return list_onward(session, text == "-");
  session.interpreter.repeat_as("list");
  if (text == ".") {
    const Frame* frame = session.find_frame();
    if (frame != nullptr && !frame->place().line)
      throw Error(ErrorKind::NotFound,
                  "Insufficient debug info for showing source lines at current PC ({:#x}).", frame->pc());
    session.view->source = {};
    if (frame != nullptr)
      session.view->source.current = {frame->place().line->file, frame->place().line->line};
    return list_onward(session, false);
  }
  std::optional<LocationSpec> start;
  if (!text.starts_with(',')) start = parse_location_spec(text);
  text = trim(text);
  if (text.empty()) return list_at(session, *start);
  if (!text.starts_with(',')) throw Error(ErrorKind::Usage, "Junk at end of line specification.");
  list_between(session, start, trim(text.substr(1)));
}

void search(Session& session, std::string_view text, std::string& last_pattern, int direction) {
  if (text.empty() && last_pattern.empty()) throw Error(ErrorKind::Usage, "No previous regular expression");
  const Pattern pattern(text.empty() ? last_pattern : text);
  if (!text.empty()) last_pattern = text;
  const SourceLine current = require_current(session);
  const std::shared_ptr<const SourceText> source = session.debugger.sources().text(*current.file);
  const int count = static_cast<int>(source->lines.size());
  const int start = session.view->source.current.file != nullptr ? current.line : 0;
  for (int line = std::min(start, count + 1) + direction; line >= 1 && line <= count; line += direction) {
    if (!pattern.matches(source->lines[line - 1])) continue;
    session.debugger.store.set_variable("_", make_int(line));
    return list_range(session, *current.file, line, line);
  }
  throw Error(ErrorKind::NotFound, "Expression not found");
}

void describe_code(Session& session, const Module& module, Pc pc, SourceLine line, bool is_exact_address) {
  const std::optional<LineInfo> row = module.line_at(pc);
  const std::string subject =
      fmt::format("Line {} of \"{}\"", line.line, file_name_text(session, *line.file));
  if (!row || row->line != line.line) {
    session.console.print("{} is at address {} but contains no code.\n", subject, address_text(session, pc));
  } else {
    const std::string extent =
        fmt::format("starts at address {} and ends at {}", address_text(session, row->range.begin),
                    address_text(session, row->range.end));
    session.console.print("{} {}.\n", subject, extent);
    if (!is_exact_address) pc = row->range.begin;
  }
  session.view->next_address = generic_address(pc);
  session.debugger.store.set_variable(
      "_", make_pointer(builtin_type(BuiltinType::Void), generic_address(pc), session.viewpoint()));
}

void describe_source_line(Session& session, SourceLine line) {
  const LocationSpec spec{.kind = LocationSpec::Kind::Line, .file = line.file->path, .line = line.line};
  std::vector<CodeLocation> locations;
  try {
    locations = resolve_nearby(session, spec);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::NotFound) throw;
    return session.console.print("Line number {} is out of range for \"{}\".\n", line.line, line.file->name);
  }
  for (const CodeLocation& location : locations) {
    // A breakpoint skips the prologue, which is part of the function's first line.
    Pc pc = location.pc;
    if (location.function != nullptr) {
      const Pc entry = location.module->loaded_at(location.function->entry);
      const std::optional<LineInfo> opening = location.module->line_at(entry);
      const bool skipped_prologue = pc == location.module->after_prologue(*location.function);
      if (skipped_prologue && opening && opening->file->path == line.file->path && opening->line >= line.line)
        pc = entry;
    }
    describe_code(session, *location.module, pc, line, false);
  }
}

void describe_lines(Session& session, std::string_view text) {
  session.interpreter.repeat_as("");
  if (text.empty()) {
    // A line may have code in several places, and the frame's is the one that is meant.
    const Frame* frame = session.find_frame();
    if (frame != nullptr && frame->place().line && frame->place().line->range.contains(frame->lookup_pc()) &&
        session.view->source.first_listed == 0) {
      const CodePlace& place = frame->place();
      return describe_code(session, *place.module, place.pc, {place.line->file, place.line->line}, false);
    }
    SourceLine line = current_source_line(session);
    if (line.file == nullptr) return session.console.write("No line number information available.\n");
    if (session.view->source.first_listed != 0) line.line = session.view->source.first_listed;
    return describe_source_line(session, line);
  }
  for (const NamedLine& named : named_lines(session, parse_whole_location(text))) {
    if (named.line.file == nullptr) {
      session.console.print("No line number information available{}\n",
                            *named.pc == 0 ? "." : " for address " + address_text(session, *named.pc));
    } else if (named.pc) {
      describe_code(session, *named.module, *named.pc, named.line, true);
    } else {
      describe_source_line(session, named.line);
    }
  }
}

}  // namespace

void add_list_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add(
      {.name = "list",
       .aliases = {"l"},
       .topic = Topic::Files,
       .usage = "[LOCATION | FIRST,LAST | FIRST, | ,LAST | - | .]",
       .help = "Show source lines: those around a location, or a range.\n"
               "With nothing, show those that come next; with \"-\", those before; with \".\", those around "
               "the selected frame.\n"
               "A location is LINE, FILE:LINE, +N, -N, FUNCTION, FILE:FUNCTION, a global or *ADDRESS.",
       .completes = Completes::Location,
       .run = [&](std::string_view text) { list(session, text); }});
  table.add_setting({.name = "listsize",
                     .help = "How many lines \"list\" shows.",
                     .shown = "Number of source lines lanedb will list by default is {}.",
                     .value = bind_limit(session.view->list_size)});
  const auto last_pattern = std::make_shared<std::string>();
  table.add(
      {.name = "forward-search",
       .aliases = {"search", "fo"},
       .topic = Topic::Files,
       .usage = "[REGEXP]",
       .help = "Show the next source line that matches.",
       .run = [&session, last_pattern](std::string_view text) { search(session, text, *last_pattern, 1); }});
  table.add(
      {.name = "reverse-search",
       .aliases = {"rev"},
       .topic = Topic::Files,
       .usage = "[REGEXP]",
       .help = "Show the previous source line that matches.",
       .run = [&session, last_pattern](std::string_view text) { search(session, text, *last_pattern, -1); }});
  table.add({.name = "info line",
             .topic = Topic::Files,
             .usage = "[LOCATION]",
             .help = "Show where the code of a source line starts and ends.",
             .completes = Completes::Location,
             .run = [&](std::string_view text) { describe_lines(session, text); }});
}

}  // namespace lanedb::cli
