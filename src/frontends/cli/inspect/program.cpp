#include <algorithm>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/table.h"
#include "frontends/cli/view/thread_ids.h"
#include "target/target.h"

namespace lanedb::cli {
namespace {

void load_file(Session& session, std::string_view text) {
  Console& console = session.console;
  const std::string path = parse_path(text);
  if (session.debugger.is_live() && open_core_file(session.debugger) == nullptr)
    throw Error(ErrorKind::Usage, "A program is being debugged already.  Use \"kill\" or \"detach\" first.");
  session.debugger.load_program(path);
  session.view->source = {};
  session.view->next_address.reset();
  if (!session.interpreter.from_terminal()) return;
  if (path.empty()) return console.write("No executable file now.\nNo symbol file now.\n");
  console.print("Reading symbols from {}...\n", console.styled(Style::File, path));
  const Module* executable = session.debugger.host().modules().executable();
  if (executable != nullptr && !executable->has_debug_info())
    console.print("(No debugging symbols found in {})\n", console.styled(Style::File, path));
}

void list_libraries(Session& session, std::string_view text) {
  const Pattern pattern(text);
  Table table({{"From", 19}, {"To", 19}, {"Syms Read", 11}, {"Shared Object Library"}});
  bool lacks_debug_info = false;
  for (const Module* module : session.debugger.host().modules().modules()) {
    if (module->kind() != ModuleKind::Library || module->image().contents || !pattern.matches(module->path()))
      continue;
    const std::optional<PcRange> code = module->text();
    const bool is_bare = module->problem().empty() && !module->has_debug_info();
    lacks_debug_info = lacks_debug_info || is_bare;
    table.add_row({code ? fmt::format("{:#018x}", code->begin) : "",
                   code ? fmt::format("{:#018x}", code->end) : "",
                   module->problem().empty() ? (is_bare ? "Yes (*)" : "Yes") : "No",
                   session.console.styled(Style::File, module->path())});
  }
  if (table.empty())
    return session.console.print("No shared libraries {}.\n",
                                 text.empty() ? "loaded at this time" : "matched");
  session.console.write(table.text());
  if (lacks_debug_info) session.console.write("(*): Shared library is missing debugging information.\n");
}

void list_sections(Session& session) {
  Console& console = session.console;
  if (open_core_file(session.debugger) != nullptr)
    console.print("Local core dump file:\n\t`{}', file type elf64-x86-64.\n",
                  session.debugger.host().target()->info().core_file);
  for (const Module* module : session.inferior().modules().modules()) {
    const bool is_program = module->kind() == ModuleKind::Executable;
    if (is_program) {
      console.print("Symbols from \"{0}\".\nLocal exec file:\n\t`{0}', file type elf64-x86-64.\n",
                    module->path());
      if (module->entry_point()) console.print("\tEntry point: {:#x}\n", *module->entry_point());
    }
    for (const Section& section : module->sections()) {
      console.print("\t{:#018x} - {:#018x} is {}{}\n", section.range.begin, section.range.end, section.name,
                    is_program ? "" : " in " + module->path());
    }
  }
}

std::string inferior_description(const Inferior& inferior) {
  if (inferior.target() == nullptr) return "<null>";
  const TargetInfo info = inferior.target()->info();
  return info.device ? fmt::format("device [{}]", info.device->location)
                     : fmt::format("process {}", info.pid);
}

void list_inferiors(Session& session, std::string_view text) {
  std::string_view rest = text;
  const std::vector<NumberRange> numbers = take_number_list(rest, variable_reader(session));
  if (!rest.empty()) throw Error(ErrorKind::Usage, "Args must be numbers or '$' variables.");
  Table table({{" "}, {"Num", 4}, {"Description", 17}, {"Connection", 20}, {"Executable", 17}});
  for (const Inferior* inferior : session.debugger.inferiors()) {
    const int number = inferior->number();
    if (!numbers.empty() &&
        std::none_of(numbers.begin(), numbers.end(), [&](auto& range) { return range.contains(number); }))
      continue;
    const std::string connection = fmt::format("{} ({})", number,
                                               inferior->is_device()              ? "device"
                                               : open_core_file(session.debugger) ? "core"
                                                                                  : "native");
    table.add_row({inferior == &session.inferior() ? "*" : "", std::to_string(number),
                   inferior_description(*inferior), inferior->target() != nullptr ? connection : "",
                   fmt::format("{:<17} ", inferior->is_device() ? "" : session.debugger.program())});
  }
  if (table.empty()) return session.console.write("No inferiors.\n");
  session.console.write(table.text());
  if (has_several_inferiors(session))
    session.console.write("Type \"info devices\" to see details of the devices.\n");
}

void list_devices(Session& session, std::string_view text) {
  if (!text.empty())
    throw Error(ErrorKind::Usage, "The \"info devices\" command does not take any arguments.");
  Table table({{" "},
               {"Num", 5},
               {"Location", 15},
               {"Sub-device", 12},
               {"Vendor Id", 11},
               {"Target Id", 11},
               {"Cores", 7},
               {"Device Name"}});
  int number = 0;
  for (const Inferior* inferior : session.debugger.inferiors()) {
    const std::optional<DeviceInfo> device =
        inferior->target() ? inferior->target()->info().device : std::nullopt;
    if (!device) continue;
    table.add_row({inferior == &session.inferior() ? "*" : "", std::to_string(++number),
                   fmt::format("[{}]", device->location), "-", fmt::format("{:#06x}", device->vendor_id),
                   fmt::format("{:#06x}", device->target_id),
                   device->cores ? std::to_string(*device->cores) : "?", device->name});
  }
  session.console.write(table.empty() ? "No devices.\n" : table.text());
}

std::string inferior_text(const Session& session) {
  const Inferior& inferior = session.inferior();
  const std::string& program = session.debugger.program();
  return fmt::format("{} [{}] ({})", inferior.number(), inferior_description(inferior),
                     inferior.is_device() || program.empty() ? "<noexec>" : program);
}

void select_inferior(Session& session, std::string_view text) {
  Debugger& debugger = session.debugger;
  if (text.empty()) return session.console.print("[Current inferior is {}]\n", inferior_text(session));
  const std::int64_t number = session.evaluate_integer(text);
  const Inferior* inferior =
      number == static_cast<int>(number) ? debugger.find_inferior(static_cast<int>(number)) : nullptr;
  if (inferior == nullptr) throw Error(ErrorKind::NotFound, "Inferior ID {} not known.", number);
  if (inferior != &session.inferior()) debugger.set_focus(debugger.focus_on(*inferior));
  session.console.print("[Switching to inferior {}]\n", inferior_text(session));
  if (!debugger.focus().thread) return;
  session.console.print("{}\n", switching_text(session));
  print_selected_frame(session);
}

void add_debug_file_setting(Session& session) {
  const auto folders = std::make_shared<std::string>("/usr/lib/debug");
  session.commands.add_setting(
      {.name = "debug-file-directory",
       .help = "The folders that hold separate debug files, with colons between them.",
       .shown = "The directory where separate debug symbols are searched for is \"{}\".",
       .value = bind_path(*folders),
       .changed = [folders] {
         const std::vector<std::string_view> parts = split(*folders, ':');
         set_debug_file_directories({parts.begin(), parts.end()});
       }});
}

}  // namespace

void add_program_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add({.name = "file",
             .topic = Topic::Files,
             .usage = "[PROGRAM]",
             .help = "Choose the program to debug.\nA name with no slash is also looked for in PATH.",
             .completes = Completes::File,
             .repeats = false,
             .run = [&](std::string_view text) { load_file(session, text); },
             .is_drastic = true});
  table.add({.name = "info sharedlibrary",
             .aliases = {"info dll"},
             .topic = Topic::Files,
             .usage = "[REGEXP]",
             .help = "List the shared libraries that are loaded.",
             .run = [&](std::string_view text) { list_libraries(session, text); }});
  table.add({.name = "info files",
             .aliases = {"info target"},
             .topic = Topic::Files,
             .help = "List the sections of the program and its libraries.",
             .run = [&](std::string_view) { list_sections(session); }});
  table.add({.name = "info inferiors",
             .topic = Topic::Threads,
             .usage = "[NUMBER...]",
             .help = "List the inferiors: the process, and each device that it uses.",
             .run = [&](std::string_view text) { list_inferiors(session, text); }});
  table.add({.name = "info devices",
             .topic = Topic::Threads,
             .help = "Describe the devices that the program uses.",
             .run = [&](std::string_view text) { list_devices(session, text); }});
  table.add({.name = "inferior",
             .topic = Topic::Threads,
             .usage = "[NUMBER]",
             .help = "Select the process or a device, or say which is selected.",
             .run = [&](std::string_view text) { select_inferior(session, text); }});
  add_debug_file_setting(session);
}

}  // namespace lanedb::cli
