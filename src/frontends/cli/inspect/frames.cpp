#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/inspect/flags.h"
#include "frontends/cli/inspect/symbol_text.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/source_text.h"
#include "frontends/cli/view/thread_ids.h"
#include "stack/stack.h"
#include "symbols/names.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

// The innermost frame that the user can see and that passes the test.
const Frame* find_frame(Session& session, const std::function<bool(const Frame&)>& is_wanted) {
  for (const Frame* frame = &session.frame().stack().top(); frame; frame = shown_caller(session, *frame)) {
    check_interrupt();
    if (is_wanted(*frame)) return frame;
  }
  return nullptr;
}

const Frame& frame_of_function(Session& session, std::string_view name) {
  if (name.empty()) throw Error(ErrorKind::Usage, "Missing function name argument");
  const Frame* found = find_frame(session, [&](const Frame& frame) {
    return function_name_matches(frame.name(), name) ||
           function_name_matches(session.debugger.runtimes.frame_name(frame), name);
  });
  if (found != nullptr) return *found;
  // Throws if there is no such function at all.
  resolve_nearby(session, parse_whole_location(name));
  throw Error(ErrorKind::NotFound, "No frame for function \"{}\".", name);
}

// Nothing, `LEVEL`, `level LEVEL`, `function NAME` or `address ADDRESS`.
const Frame& specified_frame(Session& session, std::string_view text) {
  if (text.empty()) return session.frame();
  session.frame("No registers.");
  std::string_view rest = text;
  const std::string_view kind = take_word(rest);
  if (kind == "function") return frame_of_function(session, rest);
  if (kind == "address") {
    const Address address = to_address(session.evaluate(rest));
    const Frame* found = find_frame(session, [&](const Frame& frame) { return frame.cfa() == address; });
    if (found == nullptr) throw Error(ErrorKind::NotFound, "No frame at address {}.", rest);
    return *found;
  }
  if (kind == "level") text = rest;
  if (text.empty()) throw Error(ErrorKind::Usage, "Missing level argument");
  const auto level = static_cast<std::size_t>(session.evaluate_integer(text));
  const Frame* found = find_frame(session, [&](const Frame& frame) { return frame.level() == level; });
  if (found == nullptr) throw Error(ErrorKind::NotFound, "No frame at level {}.", text);
  return *found;
}

void select_level(Session& session, std::size_t level) {
  Focus focus = session.debugger.focus();
  focus.level = level;
  session.debugger.set_focus(focus);
}

// Going too far is an error only when no count was given.
void move(Session& session, std::string_view text, bool is_up) {
  session.frame();
  const std::int64_t count = text.empty() ? 1 : session.evaluate_integer(text);
  const std::uint64_t distance = count < 0 ? -static_cast<std::uint64_t>(count) : count;
  const Frame* frame = &session.frame();
  if (is_up == (count < 0)) {
    if (text.empty() && frame->level() == 0)
      throw Error(ErrorKind::Usage, "Bottom (innermost) frame selected; you cannot go down.");
    return select_level(session, frame->level() - std::min(distance, frame->level()));
  }
  if (text.empty() && shown_caller(session, *frame) == nullptr)
    throw Error(ErrorKind::Usage, "Initial frame selected; you cannot go up.");
  for (std::uint64_t moved = 0; moved < distance && shown_caller(session, *frame) != nullptr; ++moved) {
    check_interrupt();
    frame = frame->caller();
  }
  select_level(session, frame->level());
}

void print_links(Session& session, const Frame& frame) {
  std::vector<std::string> links;
  const Frame* caller = shown_caller(session, frame);
  if (caller != nullptr && frame.kind() == FrameKind::Inlined) {
    links.push_back(fmt::format("inlined into frame {}", caller->level()));
  } else if (frame.kind() == FrameKind::TailCall) {
    links.emplace_back("tail call frame");
  } else if (caller != nullptr && caller->cfa()) {
    links.push_back(fmt::format("called by frame at {:#x}", caller->cfa()->offset));
  }
  const Frame* callee = frame.level() > 0 ? frame.stack().frame(frame.level() - 1) : nullptr;
  if (callee != nullptr && callee->cfa())
    links.push_back(fmt::format("caller of frame at {:#x}", callee->cfa()->offset));
  if (!links.empty()) session.console.print(" {}\n", join(links, ", "));
}

void print_frame_layout(Session& session, const Frame& frame) {
  Console& console = session.console;
  const std::optional<Address> cfa = frame.cfa();
  if (!cfa || session.inferior().is_device()) {
    console.print(" Arguments: {}\n", arguments_text(session, frame));
    return;
  }
  if (frame.kind() == FrameKind::Signal) {
    console.print(" Arglist at unknown address.\n Locals at unknown address, Previous frame's sp is {:#x}\n",
                  cfa->offset);
  } else {
    // Below the return address and the saved frame pointer.
    const std::uint64_t base = cfa->offset - 16;
    console.print(" Arglist at {:#x}, args: {}\n", base, arguments_text(session, frame));
    console.print(" Locals at {:#x}, Previous frame's sp is {:#x}\n", base, cfa->offset);
  }
  const Frame* caller = frame.caller();
  while (caller != nullptr && caller->id().physical() == frame.id().physical()) caller = caller->caller();
  if (caller == nullptr) return;
  std::vector<std::string> saved;
  for (const RegisterInfo& info : session.inferior().architecture().registers()) {
    const std::optional<Address> place = info.is_part ? std::nullopt : caller->saved_at(info.id);
    if (place && place != frame.saved_at(info.id))
      saved.push_back(fmt::format("{} at {:#x}", info.name, place->offset));
  }
  if (!saved.empty()) console.print(" Saved registers:\n  {}\n", join(saved, ", "));
}

void describe_frame(Session& session, std::string_view text) {
  Console& console = session.console;
  session.frame();
  const Frame& frame = specified_frame(session, text);
  const std::uint64_t address = frame.cfa().value_or(Address{}).offset;
  if (text.empty()) {
    console.print("Stack level {}, frame at {:#x}:\n", frame.level(), address);
  } else {
    console.print("Stack frame at {:#x}:\n", address);
  }
  const Architecture& architecture = session.inferior().architecture();
  const RegisterInfo* pc = architecture.find_register(architecture.pc_register());
  const std::string pc_name = pc != nullptr ? pc->name : "pc";
  console.print(" {} = {:#x}", pc_name, frame.pc());
  if (const std::string name = session.debugger.runtimes.frame_name(frame); !name.empty())
    console.print(" in {}", console.styled(Style::Function, name));
  if (const auto& line = frame.place().line)
    console.print(" ({}:{})", file_name_text(session, *line->file), line->line);
  const Frame* physical = &frame;
  while (physical->kind() == FrameKind::Inlined && physical->caller() != nullptr)
    physical = physical->caller();
  const Frame* caller = physical->caller();
  console.print("; saved {} = {}\n", pc_name, caller ? fmt::format("{:#x}", caller->pc()) : "<not saved>");
  if (frame.caller() == nullptr) {
    const std::string& reason = frame.stack().stop_reason();
    console.print(" Outermost frame: {}\n", reason.empty() ? "outermost" : reason);
  }
  print_links(session, frame);
  if (frame.function() != nullptr && frame.function()->unit != nullptr)
    console.print(" source language {}.\n", language_name(frame.function()->unit->info().language));
  print_frame_layout(session, frame);
}

std::int64_t stack_depth(Session& session) {
  std::int64_t depth = 0;
  find_frame(session, [&](const Frame&) { return ++depth == 0; });
  return depth;
}

// Removes `all`, `COUNT`, `-COUNT` or `level LIST` from `text`.
std::vector<NumberRange> take_levels(Session& session, std::string_view& text) {
  const std::string_view word = take_word(text);
  if (word.empty()) throw Error(ErrorKind::Usage, "Missing COUNT argument.");
  const std::int64_t depth = stack_depth(session);
  if (word == "all") return {{0, depth - 1}};
  if (word == "level") {
    std::vector<NumberRange> levels = take_number_list(text, variable_reader(session));
    if (levels.empty()) throw Error(ErrorKind::Usage, "Missing or invalid LEVEL... argument");
    for (const NumberRange& range : levels) {
      if (range.first < 0 || range.last >= depth)
        throw Error(ErrorKind::NotFound, "No frame at level {}.", range.last);
    }
    return levels;
  }
  const std::int64_t count =
      word.starts_with('$') ? variable_reader(session)(word) : parse_integer(word).value_or(0);
  if (count == 0) throw Error(ErrorKind::Usage, "Invalid COUNT argument.");
  if (count < 0) return {{std::max<std::int64_t>(depth + count, 0), depth - 1}};
  return {{0, std::min(count, depth) - 1}};
}

void apply_to_frames(Session& session, std::string_view text) {
  static const std::vector<std::string> kSettings{"backtrace past-main"};
  std::string_view levels_text = text;
  take_levels(session, text);
  SettingFlags settings(session, kSettings);
  ApplyFlags flags;
  for (const std::string& flag : settings.take(text, {"-q", "-c", "-s"})) flags.note(flag, "frame apply");
  if (text.empty()) throw Error(ErrorKind::Usage, "Please specify a command to apply on the selected frames");
  const FocusKeeper keeper(session);
  Focus focus = session.debugger.focus();
  // Counted again, since -past-main deepens the stack.
  for (const NumberRange& range : take_levels(session, levels_text)) {
    for (std::int64_t level = range.first; level <= range.last; ++level) {
      focus.level = level;
      const Frame* frame = is_alive(session, focus.key()) ? session.debugger.find_frame(focus) : nullptr;
      if (frame == nullptr) return;
      const std::string heading = frame_text(session, *frame, FrameParts::Location, true);
      session.debugger.set_focus(focus);
      flags.run(session, heading, text);
    }
  }
}

void add_moves(Session& session) {
  for (const bool is_up : {true, false}) {
    const std::string name = is_up ? "up" : "down";
    session.commands.add(
        {.name = name,
         .aliases = is_up ? std::vector<std::string>{} : std::vector<std::string>{"do", "dow"},
         .topic = Topic::Stack,
         .usage = "[COUNT]",
         .help = is_up ? "Select the frame that called this one." : "Select the frame that this one called.",
         .run = [&session, is_up](std::string_view text) {
           move(session, text, is_up);
           print_selected_frame(session);
         }});
    session.commands.add({.name = name + "-silently",
                          .topic = Topic::Stack,
                          .usage = "[COUNT]",
                          .help = fmt::format("As \"{}\", without showing the frame.", name),
                          .run = [&session, is_up](std::string_view text) { move(session, text, is_up); }});
  }
}

}  // namespace

void add_frame_commands(Session& session) {
  CommandTable& table = session.commands;
  const std::string usage = "[[level] LEVEL | function NAME | address ADDRESS]";
  const std::vector<std::string> keywords{"level", "function", "address"};
  table.add({.name = "frame",
             .aliases = {"f"},
             .topic = Topic::Stack,
             .usage = usage,
             .help = "Select a frame and show it, or show the selected one.",
             .keywords = keywords,
             .run = [&](std::string_view text) {
               select_level(session, specified_frame(session, text).level());
               print_selected_frame(session);
             }});
  table.add(
      {.name = "select-frame",
       .topic = Topic::Stack,
       .usage = usage,
       .help = "Select a frame without showing it.",
       .keywords = keywords,
       .run = [&](std::string_view text) { select_level(session, specified_frame(session, text).level()); }});
  table.add({.name = "info frame",
             .aliases = {"info f"},
             .topic = Topic::Stack,
             .usage = usage,
             .help = "Describe a frame: its address, its neighbours and its saved registers.",
             .keywords = keywords,
             .run = [&](std::string_view text) { describe_frame(session, text); }});
  table.add({.name = "frame apply",
             .topic = Topic::Stack,
             .usage = "all | COUNT | -COUNT | level LEVEL... [-q] [-c] [-s] [-past-main] COMMAND",
             .help =
                 "Run a command in each of several frames.\n"
                 "\"-q\" leaves out the headings, \"-c\" goes on after an error, and \"-s\" passes silently "
                 "over errors and empty output.",
             .completes = Completes::Command,
             .keywords = {"all", "level"},
             .run = [&](std::string_view text) { apply_to_frames(session, text); }});
  table.add(
      {.name = "faas",
       .topic = Topic::Stack,
       .usage = "COMMAND",
       .help = "Short for \"frame apply all -s\".",
       .completes = Completes::Command,
       .run = [&](std::string_view text) { apply_to_frames(session, fmt::format("all -s {}", text)); }});
  add_moves(session);
}

}  // namespace lanedb::cli
