#include "frontends/cli/view/frame_text.h"

#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/view/source_text.h"
#include "frontends/cli/view/view_state.h"
#include "stack/stack.h"
#include "values/parts.h"
#include "values/variables.h"

namespace lanedb::cli {
namespace {

// Absent unless the caller's debug information tells it.
std::optional<Value> entry_value(Session& session, const Frame& frame, const std::string& name) {
  const Function* function = frame.function();
  if (function == nullptr || function->unit == nullptr ||
      frame.place().module->kind() == ModuleKind::Device || !function->unit->is_optimized())
    return std::nullopt;
  for (const VariableRef& parameter : frame.arguments()) {
    if (parameter.variable->name != name) continue;
    try {
      Value value = read_entry_value(parameter, frame, session.debugger.viewpoint(frame));
      // What a reference or an address led to back then is not known, only what it leads to now.
      if (!value.is_partly_absent() && !value.layout().is_reference() && !value.address()) return value;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
    }
  }
  return std::nullopt;
}

bool is_unchanged(const Value& now, const Value& at_entry) {
  try {
    return now.has_same_contents(at_entry);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    return false;
  }
}

std::string argument_text(Session& session, const Frame& frame, const NamedValue& argument,
                          const PrintOptions& options) {
  const std::string name = session.console.styled(Style::Variable, argument.name);
  const EntryValues mode = session.view->entry_values;
  if (session.view->frame_arguments == FrameArguments::None) return name + "=...";
  std::string now = name + "=" + format_nested(argument.value, options);
  if (mode == EntryValues::No) return now;

  const std::optional<Value> entry = entry_value(session, frame, argument.name);
  std::string then = name + "@entry=" + (entry ? format_nested(*entry, options) : "<optimized out>");
  const bool is_lost = argument.value.is_wholly_absent();
  if (mode == EntryValues::Only) return then;
  if (mode == EntryValues::Both) return now + ", " + then;
  if (mode == EntryValues::Preferred) return entry || is_lost ? then : now;
  if (!entry) return now;
  if (mode == EntryValues::IfNeeded) return is_lost ? then : now;
  if (mode == EntryValues::Compact && is_lost) return then;
  return is_unchanged(argument.value, *entry) ? name + "=" + then : now + ", " + then;
}

std::string address_text(const Session& session, const Frame& frame) {
  return session.console.styled(Style::Address, fmt::format("{:#018x}", frame.pc()));
}

std::string location_text(Session& session, const Frame& frame, FrameInfo info) {
  const Console& console = session.console;
  const CodePlace& place = frame.place();
  std::string text;
  if (session.debugger.print_options.address &&
      (frame.shows_address() || info == FrameInfo::LocationAndAddress))
    text += address_text(session, frame) + " in ";
  const std::string name = session.debugger.runtimes.frame_name(frame);
  text += fmt::format("{} ({})", console.styled(Style::Function, name.empty() ? "??" : name),
                      arguments_text(session, frame));
  if (info == FrameInfo::ShortLocation) return text;
  if (place.line)
    return text + fmt::format(" at {}:{}", file_name_text(session, *place.line->file), place.line->line);
  if (place.module != nullptr && place.module->kind() == ModuleKind::Library &&
      !place.module->image().contents)
    text += " from " + console.styled(Style::File, place.module->path());
  return text;
}

FrameInfo chosen_info(const Session& session, FrameParts parts) {
  if (session.view->frame_info != FrameInfo::Auto) return session.view->frame_info;
  if (parts == FrameParts::SourceLine) return FrameInfo::SourceLine;
  return parts == FrameParts::Location ? FrameInfo::Location : FrameInfo::SourceAndLocation;
}

void print_and_follow(Session& session, FrameParts parts, bool with_level) {
  const Frame& frame = session.frame();
  const std::optional<LineInfo> line = frame.place().line;
  if (line) session.view->source = {.current = {line->file, line->line}};
  session.view->next_address = generic_address(frame.pc());
  const std::string text = frame_text(session, frame, parts, with_level);
  const FrameInfo info = chosen_info(session, parts);
  if (!line || (info != FrameInfo::SourceLine && info != FrameInfo::SourceAndLocation))
    return session.console.write(text);
  // A warning about the source goes just before its line, which is the last.
  const std::size_t source_start = text.rfind('\n', text.size() - 2) + 1;
  session.console.write(text.substr(0, source_start));
  warn_if_source_is_newer(session, *line->file, frame.place().module);
  session.console.write(text.substr(source_start));
}

}  // namespace

std::string arguments_text(Session& session, const Frame& frame) {
  const ViewState& view = *session.view;
  const std::vector<NamedValue> arguments = session.debugger.arguments(frame);
  if (view.frame_arguments == FrameArguments::Presence) return arguments.empty() ? "" : "...";
  PrintOptions options = session.debugger.print_options;
  options.summary = view.frame_arguments == FrameArguments::Scalars;
  options.raw = view.raw_frame_arguments;
  options.pretty = options.array = false;
  std::vector<std::string> parts;
  for (const NamedValue& argument : arguments)
    parts.push_back(argument_text(session, frame, argument, options));
  return join(parts, ", ");
}

std::string frame_text(Session& session, const Frame& frame, FrameParts parts, bool with_level) {
  const std::string level = with_level ? fmt::format("#{:<2} ", frame.level()) : "";
  if (frame.kind() == FrameKind::Signal)
    return level + session.console.styled(Style::Metadata, "<signal handler called>") + "\n";
  const FrameInfo info = chosen_info(session, parts);
  const std::optional<LineInfo>& line = frame.place().line;
  std::string text;
  if (info != FrameInfo::SourceLine || !line) {
    text = level + location_text(session, frame, info) + "\n";
  } else if (frame.shows_address() && session.debugger.print_options.address) {
    text = address_text(session, frame) + "\t";
  }
  if (line && (info == FrameInfo::SourceLine || info == FrameInfo::SourceAndLocation))
    text += source_line_text(session, {line->file, line->line});
  return text;
}

void print_stop_frame(Session& session, FrameParts parts) {
  print_and_follow(session, parts, false);
}

void print_selected_frame(Session& session, FrameParts parts) {
  print_and_follow(session, parts, true);
}

const Frame* shown_caller(const Session& session, const Frame& frame) {
  if (frame.level() + 1 >= session.view->backtrace_limit) return nullptr;
  const CodePlace& place = frame.place();
  const bool may_be_main = frame.kind() == FrameKind::Physical && place.module != nullptr &&
                           place.module->kind() == ModuleKind::Executable && !session.view->past_main;
  if (may_be_main && place.function_entry() && place.function_entry() == frame.stack().modules().main_entry())
    return nullptr;
  return frame.caller();
}

}  // namespace lanedb::cli
